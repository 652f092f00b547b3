"""`conjoint-lab fit`: tune, fit and test a choice model."""

import argparse
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from conjoint_core.checks.design import design_problems
from conjoint_core.checks.respondents import FLAGS, flag_respondents
from conjoint_core.cli.common import flag, read, records, report
from conjoint_core.cli.output import Outputs, checked_folder, csv_files
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import Assessment, Estimate, assess, estimate
from conjoint_core.models import MODELS, model_name
from conjoint_core.models.fits import Detail
from conjoint_core.project import FILE_NAME, Project, Results, to_bytes
from conjoint_core.project.sample import BY_HAND, Exclusions
from conjoint_core.result_tables.hit_rates import (
    CHANCE,
    FIXED,
    HOLDOUT,
    IN_SAMPLE,
    VALIDATION,
    Accuracy,
    hit_rates,
)
from conjoint_core.wording import counted

_DETAIL_ROWS = 12
_OUTPUTS = Outputs(
    "fit",
    always=("utilities.csv", FILE_NAME, "report.xlsx", "report.html"),
    sometimes=("excluded.csv", "interactions.csv", "convergence.csv", "standard_errors.csv"),
)


def _model_flags() -> dict[str, tuple[Callable[[str], object], str]]:
    """Every model's settings and options: how to read each, and its help."""
    option_flags = {}
    models_by_setting: dict[str, list[str]] = {}
    for name, kind in MODELS.items():
        variants = [kind()]  # an option, such as the kernel, can bring further settings
        for option in kind.options:
            option_flags[option.name] = (option.parse, f"{name}: {option.advice}")
            variants += [kind().with_settings({option.name: choice}) for choice in option.choices]
        settings = (setting.name for variant in variants for setting in variant.settings)
        for setting in dict.fromkeys(settings):
            models_by_setting.setdefault(setting, []).append(name)
    setting_flags = {
        setting: (float, f"for {', '.join(models)} (default: tuned)")
        for setting, models in models_by_setting.items()
    }
    return {**setting_flags, **option_flags}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", choices=MODELS, help="default: the project's, or svm")
    for name, (parse, advice) in _model_flags().items():
        add(flag(name), dest=name, type=parse, metavar="x", help=advice)
    add(
        "--holdout",
        type=int,
        metavar="N",
        help="test on everyone's last N tasks (default: the project's, or a fifth)",
    )
    add("--exclude", action="append", choices=FLAGS, help="leave out the people with this flag")
    add("--exclude-ids", type=Path, metavar="FILE", help="and those in this file's first column")
    add("--out", type=Path, metavar="DIR", help="write the utilities, reports and project here")


def _ids_in(path: Path, known: pd.Index) -> list[str]:
    """The first column of a CSV file. Its first line is a header unless it names a respondent."""
    try:
        table = pd.read_csv(
            path,
            header=None,
            dtype=str,
            keep_default_na=False,
            encoding="utf-8-sig",
            sep=r"[,;\t]",
            engine="python",
            usecols=[0],
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is no list of respondents, a line each.") from error
    ids = [text.strip('" ').removeprefix("'") for text in table.iloc[:, 0]]
    has_header = ids[0] not in known
    return ids[1:] if has_header else ids


def _with_sample(project: Project, options: argparse.Namespace) -> tuple[Project, list[str]]:
    """Replace the project's holdout and exclusions by those that flags give. Also return notes."""
    whole, exclusions = project.sample.whole, Exclusions()
    notes: list[str] = []
    if options.holdout is not None:
        project = project.with_holdout(options.holdout)
    if not (options.exclude or options.exclude_ids):
        return project, notes
    if options.exclude_ids:
        listed = _ids_in(options.exclude_ids, whole.respondents)
        exclusions = exclusions.with_reason(BY_HAND, listed)
    if options.exclude:
        random = "random" in options.exclude
        flags = flag_respondents(whole, holdout=project.holdout, random=random)
        for reason in options.exclude:
            exclusions = exclusions.with_reason(reason, flags.flagged([reason]))
        if random:
            notes.append(flags.verdict)
    return project.with_exclusions(exclusions), notes


def _with_model(project: Project, options: argparse.Namespace) -> Project:
    """The project with the model, options and settings that flags give."""
    given = {n: value for n in _model_flags() if (value := getattr(options, n)) is not None}
    if options.model:
        project = project.with_model(MODELS[options.model])
    option_names = [option.name for option in project.model.options]
    project = project.with_options(
        {name: given.pop(name) for name in option_names if name in given}
    )
    model = project.model
    if unknown := given.keys() - model.parameters.keys():
        takes = ", ".join(map(flag, [*option_names, *model.parameters])) or "no settings"
        raise InputError(f"{flag(min(unknown))} does not apply: “{model.title}” takes {takes}.")
    return project.with_hand_set(given) if given else project


def _changes(before: Project, after: Project) -> list[str]:
    """What flags did to a saved project, beyond what they say."""
    notes = []
    if back := before.sample.excluded - after.sample.excluded:
        notes.append(f"The flags replace the project's exclusions; back in: {len(back):,}.")
    if before.setups.current.tuned and not after.setups.current.tuned:
        notes.append("The project's tuning was for other tasks or people, so it was not used.")
    return notes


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
    opened = read(options)
    sampled, notes = _with_sample(opened, options)
    project = _with_model(sampled, options)
    if project.setups.current.search:
        project = project.having_searched(project.run_search(), project)
    study, model, excluded = project.sample.study, project.model, sorted(project.sample.excluded)
    assessment, estimated = assess(study, model, project.holdout), estimate(study, model)
    fit, details, tests = estimated.fit, estimated.details, hit_rates(assessment)
    holdout, fixed = tests.get(HOLDOUT), tests.get(FIXED)
    result = {
        "model": model_name(model),
        "options": {option.name: getattr(model, option.name) for option in model.options},
        "parameters": model.parameters,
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
    if excluded:
        lines.append(f"Respondents excluded: {len(excluded):,}")
    if fit.objective is not None:
        gap = "" if fit.duality_gap is None else f" (duality gap {fit.duality_gap:.0e})"
        lines.append(f"Objective on all tasks: {fit.objective:.6g}{gap}")
    lines += [*_hit_rate_lines(tests), *map(_preview, details)]
    if folder:
        tables = {"utilities": estimated.utilities.frame()}
        tables |= {detail.name: detail.table for detail in details}
        if excluded:
            tables["excluded"] = pd.DataFrame(
                {"excluded": 1}, pd.Index(excluded, name="respondent")
            )
        written = folder.write(csv_files(tables) | _hand_over(project, estimated, assessment))
        lines += written.lines
        notes += written.notes
    lines += _changes(opened, sampled)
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
