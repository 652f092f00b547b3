"""The ordinal path, from ratings or choices to validated predictions."""

import json

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from conjoint_core import InputError, KernelSVM, LinearSVM, ordinal_path, read_ratings, read_study
from conjoint_core.cli import main
from conjoint_core.data import limits
from conjoint_core.ordinal.analysis import in_scope
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.path import OrdinalPath
from conjoint_core.ordinal.selection import HOLDOUT, folds_of, select
from conjoint_core.rating_simulation import hotel_reviews, intent_ratings, snack_ratings
from conjoint_core.results.partworths import groups
from conjoint_core.solvers.svor.problem import samples_of
from tests.support.definitions import coded, extreme_thresholds

POOLED = {"scope": "pooled", "constraints": "explicit"}


@pytest.fixture
def snacks():
    return snack_ratings(respondents=8, profiles=10).table


def path_of(data, **settings):
    return OrdinalPath(Design(in_scope(data), SVOR(**{**POOLED, **settings})))


def test_a_case_by_hand_in_the_files_own_units():
    table = pd.DataFrame({"size": [10, 10, 11, 12, 12], "rating": [0, 0, 5, 9, 9]})
    path = path_of(read_ratings(table, roles={"size": "linear"}), standardise=False)
    point = path.at(4)
    np.testing.assert_allclose(path.breakpoints, [0.25, 0.5, 1])
    np.testing.assert_allclose(point.thresholds, [21, 23])
    np.testing.assert_allclose(path.partworths(point), [20, 24])
    assert point.objective == pytest.approx(2)
    assert (point.on_margin, point.in_error) == (6, 0)
    assert path.predictions(point)["predicted"].tolist() == ["0", "0", "5", "9", "9"]
    assert path.threshold_names == ["0 | 5", "5 | 9"]


@pytest.mark.parametrize("constraints", ["explicit", "implicit"])
@pytest.mark.parametrize("theta", [0, 8])
def test_individual_partworths_match_the_primal_in_cvxpy(snacks, constraints, theta):
    ratings, C = read_ratings(snacks), 0.7
    path = path_of(ratings, scope="individual", theta=theta, constraints=constraints)
    x, y = np.column_stack([coded(ratings.study), np.ones(80)]), ratings.ranks
    w, w0, b = cp.Variable((8, 12)), cp.Variable((1, 12)), cp.Variable(y.max())
    scores, loss = cp.sum(cp.multiply(x, w[ratings.owners]), axis=1), 0
    for j in range(y.max()):
        lower, upper = (y <= j, y > j) if constraints == "implicit" else (y == j, y == j + 1)
        loss += cp.sum(cp.pos(1 + scores[lower] - b[j])) + cp.sum(cp.pos(1 - scores[upper] + b[j]))
    penalty = cp.sum_squares(w) + theta * cp.sum_squares(w - np.ones((8, 1)) @ w0)
    best = cp.Problem(cp.Minimize(penalty / 2 + C * loss), [cp.diff(b) >= 0]).solve(cp.CLARABEL)
    point = path.at(C)
    assert point.objective == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(path.individual_partworths(point).values, w.value[:, :-1], atol=2e-3)
    np.testing.assert_allclose(path.partworths(point), w.value[:, :-1].mean(axis=0), atol=2e-3)


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({"scope": "individual", "theta": 4}, LinearSVM(theta=4)),
        ({"scope": "individual", "theta": 2, "kernel": "gaussian", "sigma": 2}, KernelSVM(theta=2)),
        ({"scope": "individual", "kernel": "polynomial"}, KernelSVM(kernel="polynomial", theta=8)),
    ],
)
def test_choices_agree_with_the_choice_solver(study, settings, model):
    study = study.select(study.task_numbers < 3)
    path = path_of(study, **settings)
    for C in (0.01, 0.3, 20):
        point, fit = path.at(C), model.with_settings({"C": C}).fit(study)
        assert point.objective == pytest.approx(fit.objective, rel=1e-7)
        np.testing.assert_allclose(point.thresholds, 0, atol=1e-7)
        np.testing.assert_allclose(
            path.individual_partworths(point).values, fit.partworths, atol=1e-3
        )


@pytest.mark.parametrize("who", [{}, {"segment": ("Household", "Family")}, {"respondent": "7"}])
def test_pooled_choices_are_one_svm_on_those_peoples_tasks(table, study, who):
    people = groups(study, "Household")["Family"] if "segment" in who else study.respondents == "7"
    own = table[people[table.respondent.astype(int) - 1]] if who else table
    merged = own.assign(task=own.respondent * 100 + own.task, respondent=1)
    one = read_study(merged.drop(columns=["Household", "Region", "weight"]))
    path = OrdinalPath(Design(in_scope(study, **who), SVOR(**POOLED)))
    for C in (0.02, 1, 50):
        fit, point = LinearSVM(C=C, theta=0).fit(one), path.at(C)
        assert point.objective == pytest.approx(fit.objective, rel=1e-7)
        np.testing.assert_allclose(path.partworths(point), fit.partworths.iloc[0], atol=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_the_table_interpolates_to_any_point(kernel):
    path = path_of(read_ratings(hotel_reviews(rows=80).table), kernel=kernel)
    for C in (0.01, 0.77, 100):
        point, table = path.at(C), path.table
        found = [np.interp(C, table.index, table[name]) for name in table.columns[1:]]
        np.testing.assert_allclose(found, [*point.thresholds, *path.partworths(point)], atol=1e-8)


@pytest.mark.parametrize("kernel", ["linear", "polynomial"])
def test_the_validation_curve_matches_independent_refits(kernel):
    ratings = read_ratings(hotel_reviews(rows=150).table)
    found = select(ratings, SVOR(kernel=kernel, **POOLED)).validation
    x, y, folds = coded(ratings.study), ratings.ranks, folds_of(ratings)
    if kernel == "polynomial":
        ones = np.column_stack([x, np.ones(len(x))])
        x = np.einsum("ij,ik->ijk", ones, ones).reshape(len(x), -1)
    for C in (0.05, found.best_C, 9):
        misses = []
        for fold in range(5):
            seen = (folds != fold) & (folds != HOLDOUT)
            w, b, loss = cp.Variable(x.shape[1]), cp.Variable(4), 0
            sides = [(x[seen & (y == j)], x[seen & (y == j + 1)]) for j in range(4)]
            for j, (lower, upper) in enumerate(sides):
                loss += cp.sum(cp.pos(1 + lower @ w - b[j])) + cp.sum(cp.pos(1 - upper @ w + b[j]))
            ordered = [cp.diff(b) >= 0]
            cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss), ordered).solve(cp.CLARABEL)
            scores = x @ w.value
            samples = samples_of(np.flatnonzero(seen), y[seen], 1.0, implicit=False)
            middle = extreme_thresholds(samples, scores).mean(axis=0)
            predicted = np.searchsorted(middle, scores[folds == fold])
            misses += list(np.abs(predicted - y[folds == fold]))
        expected = np.mean(misses), np.mean(np.array(misses) > 0)
        assert found.errors_at(C) == pytest.approx(expected)
        assert tuple(found.curve.loc[:C].iloc[-1]) == pytest.approx(expected)
    assert found.errors_at(found.best_C).mae == pytest.approx(found.curve.mae.min())


def test_the_default_does_not_collapse_where_the_pooled_model_does():
    found = ordinal_path(read_ratings(snack_ratings(respondents=30, seed=5).table))
    table = found.selection.table
    assert found.selection.model.scope == "individual"
    assert table.holdout_mae.iloc[0] < table.holdout_mae.iloc[1:3].min()
    assert table.cv_mae["Pooled, explicit constraints"] > 1.3 * found.cv_mae


def test_the_holdout_has_no_part_in_the_choice_and_row_order_none_in_anything(snacks):
    snacks["split"] = np.where(snacks.profile > 8, "test", "train")
    first = select(read_ratings(snacks), SVOR())
    flipped = snacks.assign(rating=np.where(snacks.profile > 8, 8 - snacks.rating, snacks.rating))
    second = select(read_ratings(flipped), SVOR())
    assert second.table.holdout_mae.iloc[0] > first.table.holdout_mae.iloc[0]
    shuffled = select(read_ratings(snacks.sample(frac=1, random_state=1)), SVOR())
    pd.testing.assert_frame_equal(shuffled.table, first.table)
    pd.testing.assert_series_equal(second.table.cv_mae.iloc[:1], first.table.cv_mae.iloc[:1])


def test_the_baselines_are_what_they_say():
    ratings = read_ratings(hotel_reviews(rows=100).table)
    held, x, y = folds_of(ratings) == HOLDOUT, coded(ratings.study), ratings.ranks
    table = select(ratings, SVOR(**POOLED)).table.holdout_mae
    fitted = LinearRegression().fit(x[~held], y[~held]).predict(x[held]).round().clip(0, 4)
    assert held.sum() == 20
    assert table["Least squares, pooled"] == pytest.approx(np.abs(fitted - y[held]).mean())
    assert table["The median rating"] == pytest.approx(np.abs(np.median(y[~held]) - y[held]).mean())


def test_a_tasks_comparisons_stay_in_one_fold(study):
    ratings = in_scope(study)
    assert (pd.Series(folds_of(ratings)).groupby(ratings.tasks).nunique() == 1).all()


def test_past_a_limit_it_refuses_or_says_what_it_skipped(snacks, monkeypatch):
    for limit in (
        "INDIVIDUAL_PATH_POINTS",
        "INDIVIDUAL_KERNEL_PATH_POINTS",
        "KERNEL_PATH_PROFILES",
    ):
        monkeypatch.setattr(limits, limit, 20)
    ratings = read_ratings(snacks)
    with pytest.raises(InputError, match=r"limit is 20\. Use the linear kernel, or a segment"):
        ordinal_path(ratings, kernel="gaussian")
    found = ordinal_path(ratings).selection
    assert found.model.scope == "pooled"
    assert "The individual path has" in found.notes[0]


def test_the_command(snacks, tmp_path, capsys):
    snacks.assign(rating=snacks.rating.astype(str) + " =x").rename(columns={"rating": "q7"}).to_csv(
        tmp_path / "r.csv", index=False
    )
    options = "--target q7 --scope pooled --constraints explicit --at 300 --json --out"
    assert main(["path", str(tmp_path / "r.csv"), *options.split(), str(tmp_path)]) == 0
    found = json.loads(capsys.readouterr().out)
    expected = ordinal_path(read_ratings(snacks), last_C=300, **POOLED)
    for name in ("breakpoints", "best_C", "cv_mae"):
        assert found[name] == getattr(expected, name)
    assert found["objective"] == expected.at(300).objective
    assert found["thresholds"] == expected.at(300).thresholds.tolist()
    assert pd.read_csv(tmp_path / "path.csv").breakpoint.sum() == found["breakpoints"]
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 80


def test_the_command_on_choices_and_on_a_text_scale(table, tmp_path, capsys):
    table.to_csv(tmp_path / "choices.csv", index=False)
    assert main(["path", str(tmp_path / "choices.csv"), "--respondent", "3"]) == 0
    assert "Best C" in capsys.readouterr().out
    table = intent_ratings().table.head(60).replace({"Definitely would buy": "=1+1"})
    table.to_csv(file := tmp_path / "words.csv", index=False)
    assert main(["path", str(file)]) == 1
    order = capsys.readouterr().err.split('--order "')[1].split('"')[0]
    assert main(["path", str(file), "--order", order, "--out", str(tmp_path)]) == 0
    assert "'=1+1" in pd.read_csv(tmp_path / "predictions.csv").actual.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sigma 2", "only with --kernel gaussian"),
        ("--at 0", "C must lie between"),
        ("--segment Exercise=Never", "has no group “Never”"),
        ("--segment Age=1", "no segment “Age”"),
        ("--respondent 99", "no respondent “99”"),
        ("--respondent 1 --scope individual", "several people"),
    ],
)
def test_bad_options(snacks, tmp_path, capsys, options, message):
    snacks.to_csv(tmp_path / "r.csv", index=False)
    assert main(["path", str(tmp_path / "r.csv"), *options.split()]) == 1
    assert message in capsys.readouterr().err


def test_many_raters_are_validated_on_some_and_all_get_partworths(monkeypatch):
    monkeypatch.setattr(limits, "INDIVIDUAL_PATH_POINTS", 1_000)
    table = snack_ratings(respondents=50, profiles=12).table
    found = ordinal_path(read_ratings(table), constraints="implicit")
    point, held_out = found.at(1.0), found.selection.held_out_ranks(found.best_C)
    assert np.isfinite(found.path.individual_partworths(point).values).all()
    assert "a random 25 of the 50 people" in found.selection.notes[0]
    rows = found.path.predictions(point, held_out)
    some = rows[rows["predicted when held out"] != ""]
    alone = ordinal_path(
        read_ratings(table[table.respondent.isin(some.respondent.astype(int))]),
        constraints="implicit",
    )
    assert (len(some), found.cv_mae) == (300, pytest.approx(alone.cv_mae))
    np.testing.assert_array_equal(
        held_out[held_out >= 0], alone.selection.held_out_ranks(found.best_C)
    )


def test_too_many_raters_are_sampled_and_not_pooled(monkeypatch):
    monkeypatch.setattr(limits, "INDIVIDUAL_PATH_POINTS", 295)
    ratings = read_ratings(snack_ratings(respondents=50, profiles=12).table)
    found = ordinal_path(ratings, constraints="implicit")
    assert found.path.design.individual
    assert len(found.path.ratings.ranks) == 288
    assert "a random 24 of the 50 people" in found.selection.notes[0]
    assert found.cv_mae < ordinal_path(ratings, constraints="implicit", scope="pooled").cv_mae


def test_raters_who_are_alike_are_all_pooled(monkeypatch):
    monkeypatch.setattr(limits, "INDIVIDUAL_PATH_POINTS", 390)
    price = np.random.default_rng(0).integers(1, 4, 400)
    table = pd.DataFrame({"id": np.arange(400) // 8, "price": price, "rating": 4 - price})
    found = ordinal_path(read_ratings(table, roles={"price": "levels"}))
    assert (found.selection.model.scope, len(found.path.ratings.ranks)) == ("pooled", 400)


DEGENERATE = {
    "one respondent": lambda t: t[t.respondent == 1],
    "one rating each": lambda t: t[t.profile == 1],
    "two rows": lambda t: t.sort_values("rating").iloc[[0, -1]],
    "a constant attribute": lambda t: t.assign(Sugar="Added"),
    "each person one rank": lambda t: t.assign(rating=t.respondent % 3),
    "one odd rating": lambda t: t.assign(rating=1 + (t.index == 7)),
    "identical profiles, different ratings": lambda t: pd.concat(
        [t, t.assign(rating=8 - t.rating)]
    ),
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_ratings_are_solved(snacks, name):
    found = ordinal_path(
        read_ratings(DEGENERATE[name](snacks).drop(columns=["profile", "Exercise"]))
    )
    point = found.at(found.best_C)
    assert min(point.duality_gap, point.kkt_error) < 1e-8
    assert np.isfinite([found.cv_mae, *found.path.partworths(point), *point.thresholds]).all()


@pytest.mark.parametrize("theta", [0, 1e-9, 8, 2.0**16])
def test_blocks_and_the_gram_matrix_give_one_path(snacks, theta, monkeypatch):
    settings = {"scope": "individual", "constraints": "implicit", "theta": theta, "last_C": 2.0**14}
    blockwise = path_of(read_ratings(snacks), **settings)
    monkeypatch.setattr("conjoint_core.ordinal.design._MOST_BLOCKWISE_COLUMNS", 0)
    dense = path_of(read_ratings(snacks), **settings)
    assert blockwise.design.kernel.linear != dense.design.kernel.linear
    for C in (0.01, 0.7, 90, 2.0**14):
        np.testing.assert_allclose(blockwise.at(C).scores, dense.at(C).scores, atol=1e-6)
        np.testing.assert_allclose(blockwise.at(C).thresholds, dense.at(C).thresholds, atol=1e-6)
