"""Names and order only break ties: without them, a layout gives the same study or a question."""

import io
import random

import numpy as np
import pandas as pd
import pytest

from conjoint_core import QuestionError, read_study
from conjoint_core.reading.candidates import UnclearError
from tests.support import exports, surveys
from tests.support.surveys import essence, long, picked

WORDS = [
    a + b + c for a in ("ba", "do", "ki", "lu", "ze") for b in "fgmrv" for c in ("um", "ox", "ip")
]
WORDS += [first + second for first in WORDS[:20] for second in WORDS[20:40]]


def frames(layout):
    files = exports.LAYOUTS[layout](exports.small_table(seed=5, respondents=24))
    return [pd.read_csv(io.BytesIO(f.content), dtype=str, keep_default_na=False) for f in files]


def with_dual_response():
    table = long()
    return table.assign(would_buy=np.where((table.respondent + table.task**2) % 3, "Yes", "No"))


def with_availability():
    table = long(size=4)
    return table.assign(av=np.where((table.index % 5 == 0) & (table.chosen == 0), 0, 1))


def with_a_dummy_in_each_task():
    table = long()
    return table.assign(promoted=1 * (table.alt == 1 + (table.respondent * table.task + 1) % 3))


LAYOUTS = {
    "long": lambda: [long()],
    "pairs": lambda: [long(size=2)],
    "few people": lambda: [long(people=6, tasks=12)],
    "sorted by task": lambda: [long().sort_values(["task", "respondent"], kind="stable")],
    "tasks across the file": lambda: [long().pipe(lambda t: t.assign(task=t.index // 3))],
    "one task each": lambda: [long(people=200, tasks=1).drop(columns="task")],
    "runs of rows": lambda: [long().drop(columns=["task", "alt"])],
    "number repeated": lambda: [long().pipe(lambda t: t.assign(chosen=picked(t)))],
    "number first": lambda: [long().pipe(lambda t: t.assign(chosen=picked(t) * (t.alt == 1)))],
    "dual response": lambda: [with_dual_response()],
    "availability": lambda: [with_availability()],
    "a dummy in each task": lambda: [with_a_dummy_in_each_task()],
    "wide, forced": lambda: [surveys.wide(long())],
    "design and answers": lambda: list(surveys.design_and_answers(long())),
    "tasks in a row": lambda: [surveys.tasks_in_a_row(long(tasks=4), "{a}_{x}{k}")],
    **{
        name: lambda name=name: frames(name)
        for name in ("Conjointly", "wide", "wide, prefixed", "wide, lettered")
    },
    "long, with None": lambda: frames("long"),
    "design tool": lambda: [exports.design_tool(exports.small_table(seed=5, respondents=24))],
    "Sawtooth": lambda: [
        frame.rename(columns=lambda name: name.partition(" - ")[2] or name)
        for frame in exports.sawtooth(exports.small_table(seed=5, respondents=24), fixed=False)
    ],
}
WITH_RUNS_OF_ANSWERS = ("design and answers", "tasks in a row", "design tool")


def in_words(frame, rng):
    return frame.set_axis(rng.sample(WORDS, frame.shape[1]), axis=1)


def in_numbers(frame, rng):
    return frame.set_axis([f"V{place + 1}" for place in range(frame.shape[1])], axis=1)


def some_in_words(frame, rng):
    """A third of the names that count nothing, which are the keys and the like."""
    plain = [name for name in frame if name.replace("_", "").isalpha() and name[-2:-1] != "_"]
    renamed = rng.sample(plain, -(-len(plain) // 3))
    return frame.rename(columns=dict(zip(renamed, rng.sample(WORDS, len(renamed)), strict=True)))


def reordered(frame, rng):
    return frame[rng.sample(list(frame), frame.shape[1])]


def with_others(frame, rng):
    """A row counter and a constant; and things about each person, unless the file is a design."""
    others = {"line": np.arange(len(frame)) + 1, "wave": "Spring"}
    if not frame.columns[0].startswith("Version"):
        people = pd.factorize(frame.iloc[:, 0])[0]
        draw = np.random.default_rng(rng.randrange(99)).integers
        for name, (low, high) in {"group": (1, 4), "tick": (0, 2), "pay": (900, 9000)}.items():
            others[name] = draw(low, high, people.max() + 1)[people]
    return frame.assign(**others)


CHANGES = {
    "words": [in_words],
    "numbers": [in_numbers],
    "some words": [some_in_words],
    "order": [reordered],
    "others": [with_others],
    "others, order, words": [with_others, reordered, in_words],
    "others, order, numbers": [with_others, reordered, in_numbers],
}


def outcome(files, expected, depth=3, **options):
    """“same”; “asked” if some offers lead to the study; “points” if the analyst has to."""
    try:
        return "same" if essence(read_study(files, **options)) == expected else "another study"
    except UnclearError:
        return "points"
    except QuestionError as asked:
        if asked.option in (
            "answers",
            "attributes",
        ):  # their order may be lost, so it is only asked
            return "asked"
        for answer in asked.answers if depth else ():
            try:
                after = outcome(files, expected, depth - 1, **options | {asked.option: answer})
            except ValueError:
                continue
            if after != "another study" and after != "no right offer":
                return "asked"
        return "no right offer"


def outcomes(layout, seed=0):
    original = LAYOUTS[layout]()
    expected, results = essence(surveys.with_first_answers(original)), {}
    for name, changes in CHANGES.items():
        rng, files = random.Random(f"{layout} {name} {seed}"), original
        for change in changes:
            files = [change(frame, rng) for frame in files]
        results[name] = outcome(files, expected)
    return results


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_study_or_a_question(layout):
    results = outcomes(layout)
    assert set(results.values()) <= {"same", "asked", "points"}, results
    assert results["others"] == "same"
    # Where a row has several answers, their order in the file may dispute that of their names.
    assert results["order"] == "same" or layout in WITH_RUNS_OF_ANSWERS
