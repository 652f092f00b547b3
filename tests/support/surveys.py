"""A small simulated survey without None, and ways to rearrange and compare its readings."""

import itertools

import numpy as np
import pandas as pd
import pytest

from conjoint_core import QuestionError, read_study

LEVELS = {"brand": ["Acme", "Bolt", "Cask"], "size": ["small", "large"], "price": [10, 15, 20]}


def long(people=30, tasks=8, size=3, seed=0):
    """People like the first level of each attribute best."""
    rng = np.random.default_rng(seed)
    keys = itertools.product(range(1, people + 1), range(1, tasks + 1), range(1, size + 1))
    table = pd.DataFrame(keys, columns=["respondent", "task", "alt"])
    codes = {name: rng.integers(len(levels), size=len(table)) for name, levels in LEVELS.items()}
    table = table.assign(**{name: np.array(LEVELS[name])[codes[name]] for name in LEVELS})
    return with_picks(table, -sum(codes.values()), seed)


def with_picks(table, utilities, seed=0):
    noisy = pd.Series(utilities + np.random.default_rng([seed, 1]).gumbel(size=len(table)))
    best = noisy.groupby([table["respondent"], table["task"]]).transform("max")
    return table.assign(chosen=(noisy == best).astype(int))


def per_task(table, values):
    """The largest of these values in each row's task."""
    return values.groupby([table["respondent"], table["task"]]).transform("max")


def picked(table):
    return per_task(table, table["alt"] * table["chosen"])


def wide(table, name="{0}_{1}", columns=tuple(LEVELS)):
    shown = table.pivot(index=["respondent", "task"], columns="alt", values=list(columns))
    shown.columns = [name.format(*parts) for parts in shown.columns]
    return shown.reset_index().assign(choice=table.loc[table["chosen"] == 1, "alt"].to_numpy())


def by_person(table, values, name):
    """A row per person, with a column for each task. `name` may use its number or its letter."""
    frame = values.groupby([table["respondent"], table["task"]]).max().unstack()
    return frame.rename(columns=lambda task: name.format(n=task, x=chr(96 + task)))


def design_and_answers(table, name="Q7{x}"):
    """Person k sees version 100 − k."""
    design = table.assign(respondent=100 - table["respondent"])[
        ["respondent", "task", "alt", *LEVELS]
    ]
    design = design.set_axis(["Version", "Task", "Concept", *LEVELS], axis=1)
    answers = by_person(table, picked(table), name)
    answers.insert(0, "Version", 100 - answers.index)
    return design, answers.rename_axis("ID").reset_index()


def tasks_in_a_row(table, name):
    """`name` may use the attribute a, the task's number n or letter x, and the position k."""
    shown = table.pivot(index="respondent", columns=["task", "alt"], values=list(LEVELS))
    shown.columns = [name.format(a=a, n=n, x=chr(96 + n), k=k) for a, n, k in shown.columns]
    answer = "choice_{x}" if "{x}" in name else "choice_{n}"
    return by_person(table, picked(table), answer).join(shown).reset_index()


def essence(study):
    """All that a model sees, without the names or the order of attributes."""
    shown = [
        (attribute.linear, *np.array([*attribute.levels, ""])[codes].tolist())
        for attribute, codes in zip(study.attributes, study.codes.T, strict=True)
    ]
    arrays = study.is_none, study.task_starts, study.chosen, study.respondent_starts, study.picks
    return (
        sorted(shown),
        *(array.tolist() for array in arrays),
        study.fixed and essence(study.fixed),
    )


def question(files, **options):
    with pytest.raises(QuestionError) as asked:
        read_study(files, **options)
    return asked.value


def with_first_answers(files, **options):
    """The study after taking the first offer of each question."""
    try:
        return read_study(files, **options)
    except QuestionError as asked:
        answer = {asked.option: next(iter(asked.answers))}
    assert options | answer != options
    return with_first_answers(files, **options | answer)
