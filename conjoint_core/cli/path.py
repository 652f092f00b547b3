"""`conjoint-lab path`: the exact path in C, of the SVM on choices or of ordinal regression."""

import argparse
from pathlib import Path
from typing import Any

from conjoint_core.cli import fitting, rating_path
from conjoint_core.cli.common import flag, reading_options, records, report
from conjoint_core.cli.output import Folder, Outputs, checked_folder, csv_files
from conjoint_core.errors import InputError
from conjoint_core.evaluation.choice_path import ChoicePath, stops_for, validate_path
from conjoint_core.models import MODELS, model_name
from conjoint_core.models.settings import LARGEST_C, SMALLEST_C, check_range, spell
from conjoint_core.models.svm.linear_svm import SVMSettings
from conjoint_core.project import Project
from conjoint_core.project.loading import read_ratings_or_project, with_target

_OUTPUTS = Outputs("path", ("path.csv", "validation.csv", "partworths.csv"), ("predictions.csv",))
_LINEAR_SVMS = {name: kind for name, kind in MODELS.items() if issubclass(kind, SVMSettings)}
_ONLY_FOR_CHOICES = ("model", "C", "covariance", *fitting.STUDY_FLAGS)
_KERNEL_ADVICE = "For a kernel, leave out --model and add --kernel gaussian --scope individual."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--last-C", type=float, metavar="C", help="where the path ends")
    add("--at", type=float, metavar="C", help="also give the solution at this C")
    add("--out", type=Path, metavar="DIR", help="write the path, its validation and more here")
    fitting.add_arguments(parser, _LINEAR_SVMS)
    rating_path.add_arguments(parser)


def _given(options: argparse.Namespace, names: tuple[str, ...]) -> list[str]:
    """Those of these flags that are on the command line."""
    values = {flag(name): getattr(options, name) for name in names}
    return [name for name, value in values.items() if value is not None and value is not False]


def _of_choices(options: argparse.Namespace, opened: Project, folder: Folder | None) -> None:
    if options.C is None and options.at is not None:
        options.C = options.at  # so that the other settings are tuned as `fit --C` tunes them
    project, notes = fitting.decided(opened, options, _LINEAR_SVMS)
    if not isinstance(project.model, SVMSettings):
        raise InputError(
            f"The path is that of a linear SVM, not of “{project.model.title}”. Add --model "
            f"{' or '.join(_LINEAR_SVMS)}. {_KERNEL_ADVICE}"
        )
    study, model = project.sample.study, fitting.tuned(project).model
    assert isinstance(model, SVMSettings)
    stops = stops_for(model, options.last_C)
    if options.at is not None:
        stops = tuple(sorted({*stops, options.at}))
    path = ChoicePath(study, model, stops)
    tuning = validate_path(study, model, stops, project.holdout)
    curve, best_C = tuning.surface[["C", "hit_rate", "low", "high"]], tuning.best.parameters["C"]
    result: dict[str, Any] = {
        "model": model_name(model),
        "parameters": model.parameters,
        "interacting": model.pairs,
        "breakpoints": len(path.breakpoints),
        "best_C": best_C,
        "hit_rate_validation": tuning.hit_rates[tuning.best].value,
        "validation": records(curve.set_index("C")),
    }
    lines = [
        str(model),
        f"Breakpoints from C = 0 to {spell(stops[-1])}: {len(path.breakpoints):,}",
        f"Best C: {spell(best_C)}, with a validation hit rate of {tuning.hit_rates[tuning.best]}",
    ]
    fit = path.at(options.at or best_C)
    if options.at is not None:
        result |= {"C": options.at, "objective": fit.objective, "duality_gap": fit.duality_gap}
        result["partworths"] = path.summaries.partworths.loc[options.at].to_dict()
        lines.append(f"At C = {options.at:g}, the objective is {fit.objective:.8g}")
    notes = [*study.notes, *notes]
    if folder:
        tables = {"path": path.table, "validation": curve.set_index("C")}
        written = folder.write(csv_files({**tables, "partworths": fit.partworths}))
        lines += written.lines
        notes += written.notes
    report(options, result, lines, notes)


def run(options: argparse.Namespace) -> None:
    folder = checked_folder(options.out, _OUTPUTS, options.files, options.exclude_ids)
    for C in (options.at, options.last_C):
        if C is not None:
            check_range("C", C, SMALLEST_C, LARGEST_C)
    reading = with_target(reading_options(options), options.target)
    data = read_ratings_or_project(
        options.files, reading, rated=bool(options.target or options.order)
    )
    ordinal_flags = _given(options, rating_path.FLAGS)
    if isinstance(data, Project) and not ordinal_flags:
        _of_choices(options, data, folder)
        return
    if misplaced := _given(options, _ONLY_FOR_CHOICES):
        reason = f"with {ordinal_flags[0]}" if isinstance(data, Project) else "to ratings"
        raise InputError(f"{misplaced[0]} does not apply {reason}.")
    rating_path.run(options, data.study if isinstance(data, Project) else data, folder)
