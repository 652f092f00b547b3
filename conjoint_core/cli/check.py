"""`conjoint-lab check`: how the files are read."""

import argparse

from conjoint_core.cli.common import read, report

_LEVELS_SHOWN = 15


def run(options: argparse.Namespace) -> None:
    study = read(options)
    result = study.summary()
    lines = [
        f"{study.n_respondents:,} respondents answered {study.n_tasks:,} tasks.",
        f"Choices by position: {' '.join(map(str, result['choices']))}; None: {result['none']}",
    ]
    for attribute in study.attributes:
        levels = attribute.levels
        listed = " | ".join(levels[:_LEVELS_SHOWN]) + " | …" * (len(levels) > _LEVELS_SHOWN)
        described = f"linear, {levels[0]} to {levels[-1]}" if attribute.linear else listed
        lines.append(f"  {attribute.name}: {described}")
    result["linear"] = [attribute.name for attribute in study.attributes if attribute.linear]
    result["segments"] = list(study.segments)
    lines += [f"Segments: {', '.join(result['segments'])}"] if result["segments"] else []
    report(options, result, lines, study.notes)
