"""Which models are tried on ratings, how θ and σ are tuned, and what is said past a limit."""

import re

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, ordinal_path, read_ratings
from conjoint_core.data import limits
from conjoint_core.ordinal.design import BANDS, FIRST_THETA
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.selection import candidates, select
from conjoint_core.rating_simulation import snack_ratings


def out_of_100(people):
    table = snack_ratings(respondents=people, profiles=20).table
    blur = np.random.default_rng(0).uniform(-1, 0, len(table))
    return table.assign(rating=((table.rating + blur) * 100 / 7).round().astype(int))


def test_theta_rises_for_people_who_are_alike():
    table = snack_ratings(respondents=20, profiles=8).table
    liking = 2.0 * (table.Flavour == "Berry") + 1.0 * (table.Sugar == "Added")
    noise = np.random.default_rng(0).normal(0, 0.8, len(table))
    ratings = read_ratings(table.assign(rating=(liking + noise).round().clip(0, 3)))
    tuned = select(ratings, SVOR(scope="individual", constraints="implicit"))
    fixed = select(ratings, SVOR(scope="individual", constraints="implicit", theta=FIRST_THETA))
    assert tuned.model.theta > fixed.model.theta == FIRST_THETA
    assert tuned.validation.lowest_mae < fixed.validation.lowest_mae


def test_theta_falls_for_people_who_differ():
    table = snack_ratings(respondents=6, profiles=12).table
    assert select(read_ratings(table), SVOR(last_C=4)).model.theta < FIRST_THETA


def test_sigma_is_tuned_to_a_quick_wave_unless_it_is_set():
    x = np.random.default_rng(0).uniform(0, 20, 200)
    ratings = read_ratings(pd.DataFrame({"x": x, "rating": (2 * np.sin(x)).round()}))
    tuned = select(ratings, SVOR(kernel="gaussian"))
    fixed = select(ratings, SVOR(kernel="gaussian", sigma=1.0))
    assert tuned.model.sigma < fixed.model.sigma == 1.0
    assert tuned.table.holdout_mae.iloc[0] < 0.5 * fixed.table.holdout_mae.iloc[0]


def test_a_smaller_study_tries_the_same_models():
    small, large = (candidates(read_ratings(out_of_100(n)), SVOR())[0] for n in (30, 300))
    assert [design.model for design in small] == [design.model for design in large]


def test_a_long_scale_is_banded_and_judged_in_its_own_points():
    ratings = read_ratings(out_of_100(20))
    analysis = ordinal_path(ratings)
    table, point = analysis.selection.table, analysis.at(analysis.best_C)
    assert analysis.selection.model.constraints == "banded"
    assert "cut into bands" in analysis.selection.notes[0]
    assert 5 < table.holdout_mae.iloc[0] < 0.6 * table.holdout_mae["The median rating"]
    assert analysis.cv_mae < ordinal_path(ratings, constraints="explicit", theta=8).cv_mae
    cuts = [name.split(" | ") for name in analysis.path.threshold_names]
    assert len(cuts) == len(point.thresholds) == BANDS - 1
    assert all(ratings.labels.index(high) == ratings.labels.index(low) + 1 for low, high in cuts)


WAYS = {
    "the linear kernel": {"kernel": "linear"},
    "banded constraints": {"constraints": "banded"},
    "explicit constraints": {"constraints": "explicit"},
    "the pooled scope": {"scope": "pooled"},
}


@pytest.mark.parametrize(
    ("settings", "work", "expected"),
    [
        ({"constraints": "implicit"}, 2e10, ["banded constraints", "explicit constraints"]),
        ({"constraints": "banded", "kernel": "gaussian"}, 1e8, ["the linear kernel"]),
        ({"constraints": "banded"}, 2e7, []),
    ],
)
def test_every_piece_of_advice_past_a_limit_works(settings, work, expected, monkeypatch):
    monkeypatch.setattr(limits, "INDIVIDUAL_PATH_WORK", work)
    table, settings = out_of_100(40), {"scope": "individual", **settings}
    with pytest.raises(InputError, match="the limit is") as refusal:
        candidates(read_ratings(table), SVOR(**settings))
    offered = [way for way in WAYS if way in str(refusal.value)]
    assert offered == [*expected, "the pooled scope"]
    for way in offered:
        assert candidates(read_ratings(table), SVOR(**settings | WAYS[way]))[0]
    people = int(re.search(r"about (\d+) of the 40 people", str(refusal.value))[1])
    assert candidates(read_ratings(table[table.respondent <= people]), SVOR(**settings))[0]


def test_notes_never_advise_the_scope_in_use_or_one_that_is_refused(monkeypatch):
    table = snack_ratings(respondents=8, profiles=10).table
    ratings = read_ratings(table.assign(weight=table.respondent / 4))
    assert "set the scope" in " ".join(select(ratings, SVOR(scope="pooled")).notes)
    monkeypatch.setattr(limits, "INDIVIDUAL_PATH_WORK", 2e5)
    selection = select(ratings, SVOR())
    skipped, weights = selection.notes[:2]
    assert selection.model.scope == "pooled"
    assert skipped.startswith("The individual scope was not tried")
    assert "pooled" not in skipped
    assert "weights" in weights
    assert "individual" not in weights
