"""The ways in which files hold dual response. Each takes the `forced` table."""

import numpy as np
import pandas as pd

from tests.support import exports
from tests.support.exports import ATTRIBUTES, csv


def dual_sawtooth(shown):
    design, answers = exports.sawtooth(shown, fixed=False)
    said = shown.groupby(["respondent", "task"]).buys.first().unstack()
    answers = answers.assign(**{f"TV_Random{t}_none": 2 - said[t].to_numpy() for t in said})
    return [csv("d.csv", design), csv("a.csv", answers), exports.labels_file(shown)]


def with_none_rows(shown):
    last = shown[shown.alternative == 3]
    none = last.assign(alternative=4, none=1, chosen=1 - last.buys, **dict.fromkeys(ATTRIBUTES, ""))
    return pd.concat([shown, none]).drop(columns="buys")


DUAL = {
    "Sawtooth": dual_sawtooth,
    "None on the chosen row": lambda t: t.assign(none=t.chosen * (1 - t.buys)).drop(columns="buys"),
    "None on the task": lambda t: t.assign(none=1 - t.buys).drop(columns="buys"),
    "None rows": with_none_rows,
    "in words": lambda t: t.drop(columns="buys").assign(would_buy=np.where(t.buys, "Yes", "No")),
    "on the chosen row": lambda t: t.drop(columns="buys").assign(purchase=t.chosen * t.buys),
}
