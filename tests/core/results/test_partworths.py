from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from conjoint_core import LinearSVM, read_study
from conjoint_core.results.csv_files import to_csv
from conjoint_core.results.partworths import Partworths, effective_base, groups
from conjoint_core.samples import RATING_SAMPLES, SAMPLES, template
from tests.support.studies import from_text

TWO_PEOPLE = """id,task,chosen,brand,price,weight,sex
1,1,1,a,10,3,f
1,1,0,b,30,3,f
1,1,0,,,3,f
2,1,1,a,20,1,m
2,1,0,b,10,1,m
2,1,0,,,1,m
"""


@pytest.fixture
def partworths():
    study = from_text(TWO_PEOPLE, roles={"price": "linear"})
    # Brand a, brand b, price at 10, price at 30, None.
    return Partworths(study, np.array([[0.5, -0.5, 2, -1, 1], [-2, 2, 0.5, -0.5, 0]]))


def test_zero_centred_diffs_by_hand(partworths):
    np.testing.assert_allclose(
        partworths.zero_centred().values, [[25, -25, 75, -75, 25], [-80, 80, 20, -20, 0]]
    )


def test_importance_is_per_respondent_then_weighted(partworths):
    np.testing.assert_allclose(partworths.importances(), [[25, 75], [80, 20]])
    np.testing.assert_allclose(partworths.importance_summary()["mean"], [38.75, 61.25])


def test_summaries_by_hand(partworths):
    first = partworths.summary().iloc[0]
    assert (first["attribute"], first["level"]) == ("brand", "a")
    assert first[["mean", "sd", "low", "high"]].tolist() == pytest.approx(
        [-0.125, 2.5 * 3**0.5 / 4, -2, 0.5]
    )
    assert partworths.summary(groups(partworths.study, "sex")["m"])["mean"][0] == -2
    assert partworths.slopes()["price"].tolist() == [-0.15, -0.05]
    assert effective_base(partworths.study) == 1.6


@pytest.mark.parametrize("theta", [0, 0.01, 0.03])
def test_someone_who_always_chose_none_does_not_distort_averages(table, theta):
    table.loc[table.respondent == 1, "chosen"] = table.none
    found = LinearSVM(C=100, theta=theta).fit(read_study(table)).by_level()
    assert found.indifferent().tolist() == [True] + [False] * 23
    assert found.importance_summary()["mean"].sum() == pytest.approx(100)
    assert found.zero_centred().summary()["mean"].abs().max() < 500


def test_numeric_segments_are_cut_into_quarters(table):
    study = read_study(table.assign(age=(20 + table.respondent).where(table.respondent > 4)))
    sizes = {label: people.sum() for label, people in groups(study, "age").items()}
    assert sizes == {"25 to 29": 5, "30 to 34": 5, "35 to 39": 5, "40 to 44": 5, "(blank)": 4}
    silenced = replace(study, weights=study.segments["age"].notna().to_numpy(float))
    assert "(blank)" not in groups(silenced, "age")


def test_labels_stay_text_in_csv():
    table = pd.DataFrame({"=1+1: a": [-0.5, 1, 2]}, index=pd.Index(["@x", "007", "-3"], name="id"))
    assert to_csv(table).decode("utf-8-sig") == "id,'=1+1: a\n'@x,-0.5\n007,1\n-3,2\n"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.file_name)
def test_samples_are_what_the_simulator_writes(sample):
    assert "simulated" in sample.title
    assert sample.file_name.startswith("simulated_")
    written, made = read_study(sample.path), read_study(sample.make().table)
    assert written.summary() == made.summary()


@pytest.mark.parametrize("sample", RATING_SAMPLES, ids=lambda sample: sample.file_name)
def test_rating_samples_are_what_the_simulator_writes(sample):
    assert "simulated" in sample.title
    pd.testing.assert_frame_equal(pd.read_csv(sample.path), sample.make().table, check_dtype=False)


def test_the_template_reads():
    study = from_text(template().decode())
    assert (study.n_respondents, len(study.attributes), study.has_none) == (4, 5, True)


def test_zero_centred_none_is_bounded_for_someone_who_hardly_tells_levels_apart(partworths):
    partworths.values[1] = [1e-3, -1e-3, 0, 0, 1]
    # The mean ranges are 2 and 0.001, so the second None is scaled as if by half their median.
    centred, nones = partworths.zero_centred(), [25, 100 / (2.001 / 4)]
    np.testing.assert_allclose(centred.values[:, -1], nones)
    np.testing.assert_allclose(centred.values[1, :2], [100, -100])
    none = centred.summary().iloc[-1]
    assert (none["level"], none["mean"]) == (
        "None",
        pytest.approx(np.average(nones, weights=[3, 1])),
    )
