"""`conjoint-lab path` by ordinal regression: on ratings, or on choices as two ranks."""

import argparse
from typing import Any

from conjoint_core.cli.common import flag, records, report
from conjoint_core.cli.output import Folder, csv_files
from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.ordinal.analysis import OrdinalAnalysis, ordinal_path
from conjoint_core.ordinal.model import CHOICES, SVOR

_NEEDS = {"sigma": ("kernel", "gaussian"), "degree": ("kernel", "polynomial")}
# Any of these flags asks for ordinal regression, even on choices.
FLAGS = (*CHOICES, *_NEEDS, "segment", "respondent", "unscaled")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("ordinal regression").add_argument
    add("--target", metavar="COLUMN", help="the rating (default: the column named like one)")
    add("--order", metavar="LOW|…|HIGH", help="the labels of a text scale, from lowest to highest")
    for name, allowed in CHOICES.items():
        add(flag(name), choices=allowed, type=str.lower, help=f"default: {allowed[0]}")
    add("--sigma", type=float, metavar="x", help="the Gaussian's width (default: tuned)")
    add("--degree", type=int, metavar="n", help="the polynomial's (default: 2)")
    add("--segment", metavar="COLUMN=GROUP", help="use only these respondents")
    add("--respondent", metavar="ID", help="use only this respondent")
    add("--unscaled", action="store_true", help="do not standardise linear attributes")


def _settings(options: argparse.Namespace) -> dict[str, Any]:
    names = (*CHOICES, *_NEEDS, "theta", "last_C")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    for name, (other, value) in _NEEDS.items():
        if name in given and given.get(other) != value:
            raise InputError(f"{flag(name)} applies only with {flag(other)} {value}.")
    if "theta" in given and given.get("scope") == "pooled":
        raise InputError("--theta applies only to the individual scope.")
    if options.at is not None:
        given["first_C"] = min(options.at, SVOR.first_C)
        given["last_C"] = max(options.at, given.get("last_C", SVOR.last_C))
    if options.segment is not None:
        if "=" not in options.segment:
            raise InputError(f"--segment takes COLUMN=GROUP, not “{options.segment}”.")
        given["segment"] = tuple(options.segment.split("=", 1))
    return {**given, "respondent": options.respondent, "standardise": not options.unscaled}


def _at(analysis: OrdinalAnalysis, C: float) -> dict[str, Any]:
    point, holdout = analysis.at(C), analysis.selection.holdout
    return {
        "C": C,
        "objective": point.objective,
        "duality_gap": point.duality_gap,
        "thresholds": point.thresholds.tolist(),
        "partworths": analysis.path.partworths(point).to_dict(),
        "holdout_at_C": holdout and holdout.errors_at(C)._asdict(),
    }


def run(options: argparse.Namespace, data: Ratings | Study, folder: Folder | None) -> None:
    settings = _settings(options)
    if "theta" in settings and isinstance(data, Ratings) and not data.has_respondents:
        raise InputError("--theta applies only to the individual scope, which needs respondents.")
    analysis = ordinal_path(data, **settings)
    path, selection, model = analysis.path, analysis.selection, analysis.selection.model
    result: dict[str, Any] = {
        "breakpoints": analysis.breakpoints,
        "best_C": analysis.best_C,
        "cv_mae": analysis.cv_mae,
        **{name: getattr(model, name) for name in (*CHOICES, "theta", "sigma")},
        "target": path.ratings.name,
        "labels": path.ratings.labels,
        "comparison": records(selection.table),
    }
    width = f", σ = {model.sigma:g}" if model.sigma else ""
    lines = [
        f"{model}, {model.kernel} kernel{width}; predicting “{path.ratings.name}”",
        f"Breakpoints from C = {model.first_C:g} to {model.last_C:g}: {analysis.breakpoints:,}",
        f"Best C: {analysis.best_C:.4g}, with a cross-validated MAE of {analysis.cv_mae:.4f}",
        selection.table.rename_axis(None).to_string(na_rep="", float_format="{:.4g}".format),
    ]
    if options.at is not None:
        result |= _at(analysis, options.at)
        named = zip(path.threshold_names, result["thresholds"], strict=True)
        lines.append(f"At C = {options.at:g}, the objective is {result['objective']:.8g}")
        lines += [f"  Threshold {name}: {value:.6g}" for name, value in named]
    notes = [*path.ratings.study.notes, *selection.notes]
    if folder:
        point = analysis.at(options.at or analysis.best_C)
        tables = {
            "path": path.table,
            "validation": selection.validation.curve,
            "predictions": path.predictions(point, selection.held_out_ranks(point.C)),
            "partworths": path.partworth_table(point),
        }
        written = folder.write(csv_files(tables))
        lines += written.lines
        notes += written.notes
    report(options, result, lines, notes)
