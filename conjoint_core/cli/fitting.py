"""The flags that say what to fit, which `fit`, `simulate` and `path` share."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from conjoint_core.checks.respondents import FLAGS, flag_respondents
from conjoint_core.cli.common import flag
from conjoint_core.data.design import Attribute
from conjoint_core.errors import InputError
from conjoint_core.market.levels import cheaper_is_better
from conjoint_core.models import MODELS
from conjoint_core.models.base import Model
from conjoint_core.project import Project
from conjoint_core.project.sample import BY_HAND, Exclusions

Models = Mapping[str, type[Model]]  # those that a command offers, by name

STUDY_FLAGS = ("holdout", "exclude", "exclude_ids", "prefer", "interaction")
_ENDS = ("lower", "higher", "first", "last", "none")


def _model_flags(models: Models) -> dict[str, tuple[Callable[[str], object], str]]:
    """Every model's settings and options: how to read each, and its help."""
    option_flags = {}
    models_by_setting: dict[str, list[str]] = {}
    for name, kind in models.items():
        variants = [kind()]  # an option, such as the kernel, can bring further settings
        for option in kind.options:
            option_flags[option.name] = (option.parse, f"{name}: {option.advice}")
            variants += [kind().with_settings({option.name: choice}) for choice in option.choices]
        settings = (setting.name for variant in variants for setting in variant.settings)
        for setting in dict.fromkeys(settings):
            models_by_setting.setdefault(setting, []).append(name)
    setting_flags = {
        setting: (float, f"for {', '.join(names)} (default: tuned)")
        for setting, names in models_by_setting.items()
    }
    return {**setting_flags, **option_flags}


def add_arguments(parser: argparse.ArgumentParser, models: Models = MODELS) -> None:
    add = parser.add_argument
    add("--model", choices=MODELS, help="default: the project's, or adaptive-svm")
    for name, (parse, advice) in _model_flags(models).items():
        add(flag(name), dest=name, type=parse, metavar="x", help=advice)
    add(
        "--holdout",
        type=int,
        metavar="N",
        help="test on everyone's last N tasks (default: the project's, or a fifth)",
    )
    add("--exclude", action="append", choices=FLAGS, help="leave out the people with this flag")
    add("--exclude-ids", type=Path, metavar="FILE", help="and those in this file's first column")
    add(
        "--prefer",
        action="append",
        metavar="ATTRIBUTE=END",
        help=f"hold everyone to an order, as in Price=lower; the ends are {', '.join(_ENDS)}",
    )
    pairs = parser.add_mutually_exclusive_group().add_argument
    pairs(
        "--interaction",
        nargs=2,
        action="append",
        metavar="ATTRIBUTE",
        help="include exactly these pairs (default: the project's, or those that are found)",
    )
    pairs("--no-interactions", dest="interaction", action="store_const", const=[])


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


def _with_model(project: Project, options: argparse.Namespace, models: Models) -> Project:
    """The project with the model, options and settings that flags give."""
    given = {n: value for n in _model_flags(models) if (value := getattr(options, n)) is not None}
    if options.model:
        project = project.with_model(MODELS[options.model])
    option_names = [option.name for option in project.model.options]
    project = project.with_options(
        {name: given.pop(name) for name in option_names if name in given}
    )
    if options.interaction is not None:
        pairs = [[_attribute(project, name).name for name in pair] for pair in options.interaction]
        project = project.with_interactions(pairs)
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


def _attribute(project: Project, name: str) -> Attribute:
    """The attribute that the analyst names, in any letter case."""
    study = project.sample.whole
    by_spelling = {each.name.casefold(): each.name for each in study.attributes}
    return study.attributes[study.attribute_index(by_spelling.get(name.casefold(), name))]


def _with_order(project: Project, given: str) -> Project:
    name, _, end = given.rpartition("=")
    if not name or end.lower() not in _ENDS:
        raise InputError(f"--prefer takes ATTRIBUTE={'|'.join(_ENDS)}, not “{given}”.")
    attribute, end = _attribute(project, name), end.lower()
    if end in ("lower", "higher"):
        order = cheaper_is_better(attribute) if end == "lower" else -cheaper_is_better(attribute)
    else:
        order = {"first": -1, "last": 1, "none": 0}[end]
    return project.with_order(attribute.name, order)


def decided(
    opened: Project, options: argparse.Namespace, models: Models = MODELS
) -> tuple[Project, list[str]]:
    """The project with every decision that the flags make; and notes on what follows from them."""
    project, notes = _with_sample(opened, options)
    for given in options.prefer or ():
        project = _with_order(project, given)
    return _with_model(project, options, models), [*notes, *_changes(opened, project)]


def tuned(project: Project) -> Project:
    if project.setups.current.search is None:
        return project
    return project.having_searched(project.run_search(), project)
