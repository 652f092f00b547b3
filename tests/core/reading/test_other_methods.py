"""Best–worst answers, rankings and constant sums are refused by name, in every layout."""

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, read_study
from conjoint_core.reading.files import Upload
from tests.support import exports, surveys
from tests.support.surveys import LEVELS, by_person, design_and_answers, long, per_task, wide

TABLE = long(size=4)
KEYS = [TABLE.respondent, TABLE.task]
RANK = (
    (TABLE.chosen + np.random.default_rng(0).random(len(TABLE))).groupby(KEYS).rank(ascending=False)
)
RANK = RANK.astype(int)
POINTS = pd.Series(np.random.default_rng(0).multinomial(10, [0.25] * 4, 240).ravel() * 10)
BEST, WORST = (per_task(TABLE, TABLE.alt * (place == RANK)) for place in (1, 4))
SHOWN = TABLE.drop(columns="chosen")


def in_wide(values, name):
    return wide(TABLE.assign(**{name: values}), columns=[*LEVELS, name]).drop(columns="choice")


def with_design(*blocks):
    design, answers = design_and_answers(TABLE)
    return [design, answers[["ID", "Version"]].join(pd.concat(blocks, axis=1), on="ID")]


def for_each_alternative(values, name):
    return [by_person(TABLE, values * (k == TABLE.alt), f"{name}_{k}") for k in range(1, 5)]


FILES = {
    "MaxDiff": {
        "long": lambda: SHOWN.assign(best=TABLE.chosen, worst=1 * (RANK == 4)),
        "long, unnamed": lambda: SHOWN.assign(p=TABLE.chosen, q=1 * (RANK == 4)),
        "long, one column": lambda: SHOWN.assign(choice=TABLE.chosen - (RANK == 4)),
        "long, in words": lambda: SHOWN.assign(reply=RANK.map({1: "Best", 4: "Worst"})),
        "long, numbers": lambda: SHOWN.assign(choice=BEST, other=WORST),
        "wide": lambda: wide(TABLE).assign(worst=WORST[::4].to_numpy()),
        "wide, most and least": lambda: (
            wide(TABLE).rename(columns={"choice": "most"}).assign(least=WORST[::4].to_numpy())
        ),
        "by person": lambda: with_design(
            by_person(TABLE, BEST, "A{n}"), by_person(TABLE, WORST, "B{n}")
        ),
        "by person, item numbers": lambda: with_design(
            by_person(TABLE, BEST + 9, "MXD_{n}_b"), by_person(TABLE, WORST + 9, "MXD_{n}_w")
        ),
    },
    "ranking": {
        "long": lambda: SHOWN.assign(rank=RANK),
        "long, as the answer": lambda: SHOWN.assign(choice=RANK),
        "wide": lambda: in_wide(RANK, "rank"),
        "wide, as the answer": lambda: in_wide(RANK, "choice"),
        "by person": lambda: with_design(*for_each_alternative(RANK, "Q{n}")),
        "cho": lambda: Upload("a.cho", b"1 0 1 1 0\n3 2\n1\n2\n3\n1 5\n2 5\n"),
    },
    "constant-sum": {
        "long": lambda: SHOWN.assign(chips=POINTS),
        "long, as the answer": lambda: SHOWN.assign(response=POINTS / 100),
        "wide": lambda: in_wide(POINTS, "chips"),
        "by person": lambda: with_design(*for_each_alternative(POINTS, "CBC_Random{n}")),
        "chs": lambda: Upload("a.chs", b"1 0 1 1 0\n2\n1 60\n2 40\n"),
    },
}


@pytest.mark.parametrize(("method", "layout"), [(m, layout) for m in FILES for layout in FILES[m]])
def test_refused_by_name(method, layout):
    with pytest.raises(InputError, match=f"holds .*{method}.* answers"):
        read_study(FILES[method][layout]())


def test_the_best_picks_alone_can_be_fitted():
    study = read_study(FILES["MaxDiff"]["long"](), roles={"worst": "ignore"})
    assert surveys.essence(study) == surveys.essence(read_study(TABLE))


def test_another_exercise_in_the_questionnaire_does_not_stop_the_choices(table, study):
    def with_maxdiff(answers):
        return answers.assign(MXD_1_b=1 + answers.index % 4, MXD_1_w=1 + (answers.index + 1) % 4)

    assert read_study(exports.sawtooth_files(table, with_maxdiff)).n_tasks == study.n_tasks
