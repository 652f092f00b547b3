"""`conjoint-lab fit`: tune, fit and test a choice model."""

import argparse
from pathlib import Path

import pandas as pd

from conjoint_core.checks.design import design_problems
from conjoint_core.cli import fitting
from conjoint_core.cli.common import read, records, report
from conjoint_core.cli.output import Outputs, checked_folder, csv_files
from conjoint_core.evaluation.analysis import Assessment, Estimate, assess, estimate
from conjoint_core.models import model_name
from conjoint_core.models.fits import Detail
from conjoint_core.project import FILE_NAME, Project, Results, to_bytes
from conjoint_core.result_tables.hit_rates import (
    CHANCE,
    FIXED,
    HOLDOUT,
    IN_SAMPLE,
    VALIDATION,
    Accuracy,
    hit_rates,
)
from conjoint_core.wording import counted, interactions_sentence

_DETAIL_ROWS = 12
_OUTPUTS = Outputs(
    "fit",
    always=("utilities.csv", "buyers.csv", FILE_NAME, "report.xlsx", "report.html"),
    sometimes=(
        "excluded.csv",
        "utilities_unscaled.csv",
        "interactions.csv",
        "convergence.csv",
        "standard_errors.csv",
    ),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    fitting.add_arguments(parser)
    advice = "write the utilities, reports and project here"
    parser.add_argument("--out", type=Path, metavar="DIR", help=advice)


def _hand_over(project: Project, estimated: Estimate, assessment: Assessment) -> dict[str, bytes]:
    from conjoint_core.report import Report, files  # slow to import

    saved = to_bytes(project.with_results(Results.of(estimated, assessment)))
    study, excluded = project.study, len(project.sample.excluded)
    made = files(
        Report(project.name, project.model, estimated, assessment, study, project.plan, excluded)
    )
    return {FILE_NAME: saved, **made}


def run(options: argparse.Namespace) -> None:
    folder = checked_folder(options.out, _OUTPUTS, options.files, options.exclude_ids)
    project, notes = fitting.decided(read(options), options)
    project = fitting.tuned(project)
    study, model, excluded = project.sample.study, project.model, sorted(project.sample.excluded)
    assessment, estimated = assess(study, model, project.holdout), estimate(study, model)
    fit, details, tests = estimated.fit, estimated.details, hit_rates(assessment)
    holdout, fixed = tests.get(HOLDOUT), tests.get(FIXED)
    result = {
        "model": model_name(model),
        "options": {option.name: getattr(model, option.name) for option in model.options},
        "parameters": model.parameters,
        "interacting": model.pairs,
        "orders": dict(project.sample.orders),
        "objective": fit.objective,
        "duality_gap": fit.duality_gap,
        "hit_rate_in": tests[IN_SAMPLE].rate.value,
        "hit_rate_validation": tests[VALIDATION].rate.value,
        "hit_rate_holdout": holdout.rate.value if holdout else None,
        "rlh_holdout": holdout.rlh if holdout else None,
        "hit_rate_fixed": fixed.rate.value if fixed else None,
        "share_error_fixed": fixed.share_error if fixed else None,
        "scale": estimated.scale,
        "excluded": excluded,
        **{detail.name: records(detail.table) for detail in details},
    }
    lines = [str(model)]
    if model.pairs:
        lines.append(interactions_sentence(model.pairs))
    if excluded:
        lines.append(f"Respondents excluded: {len(excluded):,}")
    if fit.objective is not None:
        gap = "" if fit.duality_gap is None else f" (duality gap {fit.duality_gap:.0e})"
        lines.append(f"Objective on all tasks: {fit.objective:.6g}{gap}")
    lines += [*_hit_rate_lines(tests), *map(_preview, details)]
    if folder:
        tables = {"utilities": estimated.utilities.frame(), "buyers": estimated.buyers.frame()}
        if fit.has_logit_scale:
            tables["utilities_unscaled"] = fit.partworths
        tables |= {detail.name: detail.table for detail in details}
        if excluded:
            tables["excluded"] = pd.DataFrame(
                {"excluded": 1}, pd.Index(excluded, name="respondent")
            )
        written = folder.write(csv_files(tables) | _hand_over(project, estimated, assessment))
        lines += written.lines
        notes += written.notes
    report(
        options,
        result,
        lines,
        [*study.notes, *notes, *design_problems(study), *fit.notes, *estimated.warnings],
    )


def _preview(detail: Detail) -> str:
    shown = detail.table.head(_DETAIL_ROWS).reset_index().round(3).to_string(index=False)
    text = f"{detail.title}. {detail.explanation}\n{shown}"
    rest = len(detail.table) - _DETAIL_ROWS
    if rest > 0:
        text += f"\n… and {counted(rest, 'more row')}, which --out and --json give."
    return text


def _hit_rate_lines(tests: dict[str, Accuracy]) -> list[str]:
    texts = {name: str(tests[name].rate) for name in (IN_SAMPLE, VALIDATION)}
    if holdout := tests.get(HOLDOUT):
        texts[HOLDOUT] = f"{holdout.rate}; RLH {holdout.rlh:.3f}"
    if fixed := tests.get(FIXED):
        texts[FIXED] = f"{fixed.rate}; shares off by {100 * fixed.share_error:.1f} points"
    texts[CHANCE] = f"{tests[CHANCE].rate.value:.1%}"
    return ["Hit rates", *(f"  {name:<11}{text}" for name, text in texts.items())]
