"""The ordinal path, from ratings or choices to validated predictions."""

import json

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from conjoint_core import KernelSVM, LinearSVM, ordinal_path, read_ratings, read_study
from conjoint_core.cli import main
from conjoint_core.ordinal.analysis import in_scope
from conjoint_core.ordinal.design import Design
from conjoint_core.ordinal.folds import HOLDOUT, folds_of, splits_of
from conjoint_core.ordinal.forecasts import forecast
from conjoint_core.ordinal.individual import problem_of
from conjoint_core.ordinal.model import SVOR
from conjoint_core.ordinal.path import OrdinalPath
from conjoint_core.ordinal.selection import select
from conjoint_core.rating_simulation import hotel_reviews, intent_ratings, snack_ratings
from conjoint_core.results.partworths import groups
from conjoint_core.solvers.individual_path.path import trace
from conjoint_core.solvers.svor.crossings import predict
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
    assert point.duality_gap < 1e-8
    assert np.isfinite([found.cv_mae, *found.path.partworths(point), *point.thresholds]).all()


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize("theta", [0, 1e-9, 8, 2.0**16])
def test_both_engines_give_one_individual_path(snacks, kernel, theta, monkeypatch):
    ratings = read_ratings(snacks.assign(weight=snacks.respondent / 4))
    settings = {"scope": "individual", "constraints": "implicit", "theta": theta, "kernel": kernel}
    by_person = path_of(ratings, last_C=2.0**14, **settings)
    assert by_person.design.is_person_by_person
    monkeypatch.setattr(Design, "is_person_by_person", False)
    dense = path_of(ratings, last_C=2.0**14, **settings)
    for C in (0.01, 0.7, 90, 2.0**14):
        point, expected = by_person.at(C), dense.at(C)
        assert point.objective == pytest.approx(expected.objective, rel=1e-8)
        np.testing.assert_allclose(point.scores, expected.scores, atol=1e-6)
        table = by_person.table
        lines = [np.interp(C, table.index, table[name]) for name in table.columns[1:]]
        np.testing.assert_allclose(
            lines, [*point.thresholds, *dense.partworths(expected)], atol=1e-6
        )


@pytest.mark.parametrize("constraints", ["explicit", "implicit"])
def test_individual_validation_matches_paths_on_each_fold(constraints):
    table = snack_ratings(respondents=25, profiles=15).table
    ratings = read_ratings(table)
    design = Design(ratings, SVOR(scope="individual", constraints=constraints, theta=2))
    seen, left_out = splits_of(ratings)[0][0]
    forecasts = forecast(design, seen, left_out)
    samples, ranks = design.samples(seen)
    path = trace(problem_of(design, samples), 128.0, first_C=2.0**-7)
    shown = design.coordinates[design.profiles[left_out]]
    for C in (0.05, 0.6, 7, 100):
        solution = path.at(C)
        scores = (shown * solution.coefficients[ratings.owners[left_out]]).sum(axis=1)
        expected = ranks[predict(scores, solution.thresholds)]
        np.testing.assert_array_equal(forecasts.ranks_at(C), expected)


def test_unscaled_amounts_in_the_individual_scope(snacks):
    snacks["Price"] = 1000 * snacks.Price.str[1:].astype(float)
    ratings = read_ratings(snacks, roles={"Price": "linear"})
    path = path_of(ratings, scope="individual", constraints="implicit", standardise=False)
    assert max(path.at(C).duality_gap for C in (0.01, 1, 128)) < 1e-6


def test_individual_partworths_at_any_C(snacks):
    analysis = ordinal_path(read_ratings(snacks), scope="individual")
    best, loose = analysis.partworths(), analysis.partworths(128.0)
    assert best.values.shape == (8, 11)
    np.testing.assert_allclose(
        loose.values.mean(axis=0), analysis.path.partworths(analysis.at(128.0)), atol=1e-9
    )
    np.testing.assert_array_equal(best.values, analysis.partworths(analysis.best_C).values)


@pytest.mark.parametrize("scope", ["pooled", "individual"])
def test_rounding_noise_is_not_reported_as_effects(snacks, scope):
    # Everyone rates each profile at every point of the scale, so no attribute can matter.
    table = pd.concat([snacks.assign(rating=rating) for rating in (1, 2, 2, 3, 4, 4, 4)])
    path = path_of(read_ratings(table), scope=scope, constraints="implicit")
    assert not path.table.filter(like=": ").to_numpy().any()
    for C in (0.01, 1.3, 128):
        assert not path.partworth_table(path.at(C)).to_numpy().any()
