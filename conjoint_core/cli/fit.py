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
from conjoint_core.evaluation.metrics import Predictions, chance
from conjoint_core.models import MODELS, model_name
from conjoint_core.models.fits import Detail
from conjoint_core.project import FILE_NAME, Project, Results, to_bytes
from conjoint_core.project.sample import BY_HAND, Exclusions

_DETAIL_ROWS = 12
_OUTPUTS = Outputs(
    "fit",
    always=("utilities.csv", FILE_NAME, "report.xlsx", "report.html"),
    sometimes=("excluded.csv", "interactions.csv", "convergence.csv", "standard_errors.csv"),
)


def _model_flags() -> dict[str, tuple[Callable[[str], object], str]]:
    """Every model's settings and options: how to read each, and its help."""
    options = {o.name: (o.parse, f"{n}: {o.advice}") for n, m in MODELS.items() for o in m.options}
    users: dict[str, dict[str, None]] = {}
    for name, kind in MODELS.items():
        variants = [kind().with_settings({o.name: x}) for o in kind.options for x in o.choices]
        for setting in (setting for model in [kind(), *variants] for setting in model.settings):
            users.setdefault(setting.name, {})[name] = None
    return {
        s: (float, f"for {', '.join(of)} (default: tuned)") for s, of in users.items()
    } | options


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
    return ids[ids[0] not in known :]


def _with_sample(project: Project, options: argparse.Namespace) -> tuple[Project, list[str]]:
    """The project with the holdout and exclusions that flags give in place of its own; notes."""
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
    own = [option.name for option in project.model.options]
    project = project.with_options({name: given.pop(name) for name in own if name in given})
    model = project.model
    if unknown := given.keys() - model.parameters.keys():
        takes = ", ".join(map(flag, [*own, *model.parameters])) or "no settings"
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
    holdout, fit, details = assessment.holdout, estimated.fit, estimated.details
    result = {
        "model": model_name(model),
        "options": {option.name: getattr(model, option.name) for option in model.options},
        "parameters": model.parameters,
        "objective": fit.objective,
        "duality_gap": fit.duality_gap,
        "hit_rate_in": assessment.in_sample.hit_rate().value,
        "hit_rate_validation": assessment.validation.hit_rate().value,
        "hit_rate_holdout": holdout and holdout.hit_rate().value,
        "rlh_holdout": holdout and holdout.rlh(),
        "hit_rate_fixed": assessment.fixed and assessment.fixed.hit_rate().value,
        "share_error_fixed": assessment.fixed and assessment.fixed.share_error(),
        "scale": estimated.scale,
        "excluded": excluded,
        **{d.name: records(d.table) for d in details},
    }
    lines = [str(model), *[f"Respondents excluded: {len(excluded):,}"] * bool(excluded)]
    if fit.objective is not None:
        gap = "" if fit.duality_gap is None else f" (duality gap {fit.duality_gap:.0e})"
        lines.append(f"Objective on all tasks: {fit.objective:.6g}{gap}")
    lines += [*_hit_rates(assessment), *map(_preview, details)]
    if folder:
        tables = {"utilities": estimated.utilities.frame(), **{d.name: d.table for d in details}}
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
    rest = len(detail.table) - _DETAIL_ROWS
    more = f"\n… and {rest:,} more rows, which --out and --json give." * (rest > 0)
    return f"{detail.title}. {detail.explanation}\n{shown}{more}"


def _hit_rates(assessment: Assessment) -> list[str]:
    def line(name: str, predictions: Predictions) -> str:
        return f"  {name:<11}{predictions.hit_rate()}"

    lines = [
        "Hit rates",
        line("In sample", assessment.in_sample),
        line("Validation", assessment.validation),
    ]
    if assessment.holdout:
        lines.append(f"{line('Holdout', assessment.holdout)}; RLH {assessment.holdout.rlh():.3f}")
    if assessment.fixed:
        error = f"shares off by {100 * assessment.fixed.share_error():.1f} points"
        lines.append(f"{line('Fixed', assessment.fixed)}; {error}")
    guess = chance(assessment.honest.study).hit_rate().value
    return [*lines, f"  Chance     {guess:.1%}"]
