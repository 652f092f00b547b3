"""`conjoint-lab check`: how the files are read, and whether the data can be trusted."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from conjoint_core.checks.counts import level_counts, position_bias
from conjoint_core.checks.design import design_problems
from conjoint_core.checks.respondents import FLAGS, flag_respondents
from conjoint_core.cli.common import read, records, report
from conjoint_core.cli.output import Outputs, Written, checked_folder, csv_files
from conjoint_core.data.conditions import condition_sentences
from conjoint_core.data.restrictions import restriction_sentences
from conjoint_core.data.study import Attribute, Study
from conjoint_core.wording import counted

_LEVELS_SHOWN = 15
_OUTPUTS = Outputs("check", always=("counts.csv", "left_out.csv"), sometimes=("flagged.csv",))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--flags", action="store_true", help="also flag speeders, random responders and the like")
    add("--out", type=Path, metavar="DIR", help="write the counts, the left-out and the flags here")


def _levels(attribute: Attribute) -> str:
    levels = attribute.levels
    if attribute.linear:
        return f"linear, {levels[0]} to {levels[-1]}"
    if len(levels) > _LEVELS_SHOWN:
        return " | ".join([*levels[:_LEVELS_SHOWN], "…"])
    return " | ".join(levels)


def _described(study: Study, summary: dict[str, Any]) -> list[str]:
    people, tasks = counted(study.n_respondents, "respondent"), counted(summary["tasks"], "task")
    lines = [
        f"{people} answered {tasks}.",
        f"Choices by position: {' '.join(map(str, summary['choices']))}; None: {summary['none']}",
    ]
    lines += [f"  {attribute.name}: {_levels(attribute)}" for attribute in study.attributes]
    lines += [*condition_sentences(study), *restriction_sentences(study)]
    if len(study.segments.columns):
        lines.append(f"Segments: {', '.join(study.segments.columns)}")
    return lines


def run(options: argparse.Namespace) -> None:
    folder = checked_folder(options.out, _OUTPUTS, options.files)
    project = read(options)
    assert project.choices
    study, origin = project.study, project.choices.origin
    summary, problems, counts = study.summary(), design_problems(study), level_counts(study)
    result = {
        **summary,
        "layout": origin.title,
        "linear": [attribute.name for attribute in study.attributes if attribute.linear],
        "applies": {a.name: asdict(a.condition) for a in study.attributes if a.condition},
        "restrictions": restriction_sentences(study, len(study.restrictions)),
        "segments": list(study.segments),
        "fixed_tasks": int(study.fixed.picks.sum()) if study.fixed else 0,
        "left_out": study.left_out["reason"].value_counts(sort=False).to_dict(),
        "design_problems": problems,
        "counts": records(counts),
    }
    lines = [f"Read as {origin.title}."]
    if len(origin.parts) > 1:
        lines += [f"  {part}" for part in origin.parts]
    if excluded := project.sample.excluded:
        result["excluded"] = sorted(excluded)
        lines.append(f"Respondents excluded in the project: {len(excluded):,}")
    lines += [*_described(study, summary), position_bias(study).verdict]
    lines += [f"Design: {problem}" for problem in problems]
    tables = {"counts": counts, "left_out": study.left_out.set_index("respondent")}
    notes = list(study.notes)
    if options.flags:
        flags = flag_respondents(study, holdout=project.holdout)
        result["flags"] = {name: flags.flagged([name]) for name in FLAGS}
        lines += [f"{FLAGS[name]}: {len(ids):,}" for name, ids in result["flags"].items()]
        notes.append(flags.verdict)
        tables["flagged"] = flags.table().loc[flags.flagged(FLAGS)]
    written = folder.write(csv_files(tables)) if folder else Written()
    report(options, result, [*lines, *written.lines], [*notes, *written.notes])
