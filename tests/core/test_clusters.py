"""Preference segments, and results by group."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from conjoint_core import InputError, LinearSVM, assess, clusters, read_study
from conjoint_core.clusters import find_segments, suggested
from conjoint_core.evaluation.analysis import estimate
from conjoint_core.progress import Cancelled
from conjoint_core.result_tables.segments import bases, make_up
from conjoint_core.results.partworths import Partworths, groups
from conjoint_core.simulation import simulate

TWO = {"Brand": ["A", "B"], "Size": ["Large", "Small"]}
FOUR = {name: ["a", "b", "c"] for name in "PQRS"}
BRAND, SIZE = [3, -3, 1, -1, 0], [-1, 1, -3, 3, 0]


def known(values, attributes=TWO, **changes):
    """Exactly these partworths, the last of them None's, on a simulated study."""
    values = np.array(values, dtype=float)
    rng = np.random.default_rng(0)
    made = simulate(attributes, 0 * values, tasks=6, alternatives=2, rng=rng, none=True)
    return Partworths(replace(read_study(made.table), **changes), values)


def planted(rng, sizes=(150, 90, 60)):
    truth = np.repeat(range(len(sizes)), sizes)
    centres = np.zeros((len(sizes), 13))
    for segment in range(len(sizes)):
        centres[segment, 3 * segment : 3 * segment + 3] = -2.5, 0, 2.5
    return centres[truth] + rng.normal(0, 0.4, (len(truth), 13)), truth


def test_a_case_worked_by_hand():
    # Ranges of 6 and 2 are importances of 75 and 25. The 8 weigh 4·1 + 4·5 = 24 against 12,
    # with an effective base of 24² / (4·1 + 4·25). The last person has no preference.
    weights = np.array([1.0] * 16 + [5.0] * 4 + [1.0])
    region = pd.DataFrame({"Region": pd.Categorical(["North"] * 16 + ["South"] * 5)})
    people = known([BRAND] * 12 + [SIZE] * 8 + [[0, 0, 0, 0, 4]], weights=weights, segments=region)
    (found,) = find_segments(people).values()
    assert found.membership().tolist()[:20] == ["Segment 2"] * 12 + ["Segment 1"] * 8
    assert (found.unassigned, len(found.by_id())) == (1, 20)
    assert (found.separation, *found.stability) == pytest.approx((1, 1, 1))
    members = found.members()
    assert bases(people.study, members).to_numpy() == pytest.approx(
        np.array([[8, 576 / 104, 2 / 3], [12, 12, 1 / 3]])
    )
    assert people.importance_summary(members["Segment 1"])["mean"].tolist() == [25, 75]
    assert make_up(people.study, members).loc[("Region", "South")].tolist() == pytest.approx(
        [100 * 20 / 24, 0]
    )


def test_overlap_and_silhouette_by_hand():
    labels, weights = np.array([0, 0, 1, 1]), np.array([1.0, 1, 2, 4])
    assert clusters.overlaps(labels, np.array([1, 1, 1, 0]), weights, 2) == pytest.approx(
        [2 / 4, 4 / 6]
    )
    points = np.array([[0.0], [2], [8], [10]])  # 1 − 2/9 at the ends, 1 − 2/7 inside
    assert clusters.silhouette(points, weights, labels) == pytest.approx((35 / 9 + 15 / 7) / 8)


def test_weights_move_the_boundary():
    values = [[x, -x, 10 - x, x - 10, 0] for x in [1] * 8 + [4] * 8 + [9] * 8]
    plain = find_segments(known(values))[2].assigned
    weighted = find_segments(known(values, weights=np.repeat([1.0, 1, 0.01], 8)))[2].assigned
    assert plain[0] == plain[8] != plain[16]
    assert weighted[0] != weighted[8] == weighted[16]


def test_planted_segments_are_recovered_from_simulated_choices():
    rng = np.random.default_rng(1)
    values, truth = planted(rng)
    study = read_study(simulate(FOUR, values, tasks=14, alternatives=3, rng=rng, none=True).table)
    found = find_segments(estimate(study, LinearSVM()).utilities)
    assert list(found) == [2, 3, 4, 5, 6, 7, 8]
    assert suggested(found) == 3
    assert np.mean(found[3].assigned == truth) > 0.9
    assert found[3].is_distinct
    assert found[3].verdicts() == ["Stable"] * 3
    assert "Unstable" in found[8].verdicts()


def test_a_sample_serves_a_large_study_and_none_has_no_say(monkeypatch):
    monkeypatch.setattr(clusters, "MOST_SAMPLED", 100)
    monkeypatch.setattr(clusters, "MOST_SEGMENTS", 4)
    values, truth = planted(np.random.default_rng(2))
    first = find_segments(known(values, FOUR))
    values[::7, -1] = 1e6
    second = find_segments(known(values, FOUR))
    assert adjusted_rand_score(truth, first[3].assigned) == 1
    assert first[4].by_id() == second[4].by_id()
    assert first[4].stability == pytest.approx(second[4].stability)


def test_one_cloud_is_not_called_distinct_even_when_estimation_skews_it():
    rng = np.random.default_rng(0)
    values = planted(rng, [300])[0] + rng.normal(0, 0.8, (300, 13))
    study = read_study(simulate(FOUR, values, tasks=14, alternatives=3, rng=rng, none=True).table)
    found = find_segments(estimate(study, LinearSVM()).utilities)
    assert not any(each.is_distinct for each in found.values())


@pytest.mark.parametrize(
    ("values", "message"),
    [([BRAND, SIZE] * 9 + [[0] * 5] * 4, "at least 20.*has 18"), ([BRAND] * 30, "same partworths")],
)
def test_studies_without_segments_say_why(values, message):
    with pytest.raises(InputError, match=message):
        find_segments(known(values))


def test_the_search_can_be_cancelled():
    def stop(done):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        find_segments(known([BRAND, SIZE] * 10), progress=stop)


def test_hit_rates_by_group(study):
    holdout, members = assess(study, LinearSVM()).holdout, groups(study, "Household")
    rates = holdout.by_group({**members, "Nobody": np.zeros(study.n_respondents, dtype=bool)})
    assert {name: rate.value for name, rate in rates.items()} == pytest.approx(
        {name: holdout.by_respondent()[people].mean() for name, people in members.items()}
    )
