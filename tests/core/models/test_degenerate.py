"""Studies that can hardly be analysed give a right result or a clear message, and no noise."""

import json
import re

import numpy as np
import pytest

from conjoint_core import (
    InputError,
    LinearSVM,
    Market,
    PooledLogit,
    assess,
    estimate,
    flag_respondents,
    read_study,
    tune,
)
from conjoint_core.checks.counts import position_bias
from conjoint_core.cli import main
from conjoint_core.clusters import find_segments
from conjoint_core.evaluation.analysis import NO_SIGNAL
from conjoint_core.evaluation.group_differences import influences
from conjoint_core.evaluation.newcomers import predict_newcomers
from conjoint_core.market.plan import base_case
from conjoint_core.market.uncertainty import resample
from conjoint_core.report import workbook
from conjoint_core.report.contents import NO_UTILITIES
from conjoint_core.result_tables.segments import differences_sentence
from conjoint_core.simulation import simulate
from tests.support.dual_response import DUAL
from tests.support.reports import opened, report_of, texts

pytestmark = pytest.mark.filterwarnings("error")

CASES = {
    "one respondent": lambda t: t[t.respondent == 1],
    "one task each": lambda t: t[t.task == 1],
    "a constant attribute": lambda t: t.assign(Advertising=np.where(t.none, "", "Some")),
    "one attribute": lambda t: t.drop(columns=t.columns[5:9]),
    "always None": lambda t: t.assign(chosen=t.none),
    "always the first": lambda t: t.assign(chosen=1 * (t.alternative == 1)),
    "one person with weight": lambda t: t.assign(weight=1.0 * (t.respondent == 2)),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_from_the_file_to_the_reports_and_back(table, case, tmp_path, capsys):
    CASES[case](table).to_csv(path := tmp_path / "survey.csv", index=False)
    assert main(["check", str(path)]) == 0
    assert main(["fit", str(path), "--out", str(tmp_path), "--C", "1", "--theta", "8"]) == 0
    page = re.sub(r'href="[^"]*"', "", (tmp_path / "report.html").read_text("utf-8"))
    assert not re.search(r"(?i)\b(nan|inf)\b|–%", page + (printed := capsys.readouterr().out))
    assert main(["fit", str(tmp_path / "project.conjoint"), "--json"]) == 0
    again = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert f"Validation {again['hit_rate_validation']:.1%}" in printed


def test_nobody_who_picks_a_product_means_no_preferences(table):
    report = report_of(read_study(CASES["always None"](table)))
    assert report.warnings == [NO_SIGNAL]
    assert report.importances.isna().all(axis=None)
    assert report.outcomes[0].shares is None
    assert NO_UTILITIES in texts(opened(workbook(report))["Simulator"])
    assert report.assessment.holdout.hit_rate().low == pytest.approx(0.025 ** (1 / 24))
    with pytest.raises(InputError, match="This study has 0"):
        find_segments(report.raw)
    with pytest.raises(InputError, match="Every answer is None"):
        Market(report.estimate)


def test_predicting_only_that_nobody_says_none_is_called_noise(table, study):
    found = estimate(read_study(CASES["always the first"](table)), LinearSVM())
    assert found.validation.hit_rate().low > 1 / 4
    assert "may be noise" in found.warnings[0]
    assert not estimate(study, LinearSVM()).warnings


@pytest.mark.parametrize("taste", [0, 2])
def test_one_product_against_none_can_show_preferences(taste):
    partworths, rng = np.tile([-taste, taste, 0], (40, 1)), np.random.default_rng(0)
    made = simulate({"x": ["a", "b"]}, partworths, tasks=8, alternatives=1, rng=rng, none=True)
    study = read_study(made.table, roles={"x": "levels"})
    assert bool(estimate(study, PooledLogit()).warnings) == (not taste)


@pytest.mark.parametrize("case", ["one respondent", "one task each", "always the first"])
def test_nobody_is_called_random_without_evidence(table, case):
    assert not flag_respondents(read_study(CASES[case](table))).flagged(["random"])


@pytest.mark.parametrize("case", ["one respondent", "always None"])
def test_an_untested_position_is_not_called_even(table, case):
    assert position_bias(read_study(CASES[case](table))).verdict.startswith("Too few")


def test_identical_alternatives_give_no_partworths(table):
    table = table[table.none == 0].drop(columns="none")
    names = list(table.columns[4:9])
    table[names] = table.groupby(["respondent", "task"])[names].transform("first")
    table["chosen"] = 1 * (table.alternative == 1 + table.task % 3)
    with pytest.raises(InputError):
        read_study(table)
    report = report_of(read_study(table, roles=dict.fromkeys(names, "levels")))
    assert report.warnings[0] == NO_SIGNAL
    assert "never varies within a task" in report.warnings[1]
    assert report.assessment.holdout.hit_rate().value == pytest.approx(1 / 3)


def test_one_answer_is_refused(table):
    with pytest.raises(InputError, match="at least two answered tasks"):
        assess(read_study(table.head(4)), LinearSVM())


def _partial(table):
    """Each task hides two attributes."""
    names = table.columns[4:9]
    for place, name in enumerate(names):
        table.loc[(table.task + table.respondent + place) % 5 < 2, name] = ""
    return table


def _with_ordered_price(study):
    return study.with_orders({"Monthly price": -1})


AWKWARD = {
    **{name: lambda t, change=change: read_study(change(t)) for name, change in CASES.items()},
    "partial profiles": lambda t: _with_ordered_price(read_study(_partial(t))),
    "linear": lambda t: read_study(
        t, roles={"Monthly price": "linear", "Screens at once": "linear"}
    ),
    "people without tasks": lambda t: (s := read_study(t)).select(s.task_respondents % 3 > 0),
    "two answers": lambda t: read_study(t.head(12)).select(np.array([True, True, False])),
    "one level": lambda t: read_study(
        CASES["a constant attribute"](t), roles={"Advertising": "levels"}
    ),
}


def assert_the_default_copes(study):
    """From tuning to intervals, with and without an interaction."""
    found = tune(study).best
    names = [attribute.name for attribute in study.attributes]
    models = [found, found.with_interactions([names[:2]])] if len(names) > 1 else [found]
    for model in models:
        estimated = estimate(study, model)
        assert np.isfinite(estimated.buyers.matrix).all()
        estimated.with_spread.zero_centred().summary()
        if newcomers := predict_newcomers(study, model):
            assert 0 < newcomers.rlh() <= 1
        if study.product_picks.any():
            resamples, base = resample(estimated, model, 20), base_case(study)
            shares = resamples.intervals(Market(estimated), lambda market, b=base: market.shares(b))
            assert shares["estimate"].sum() == pytest.approx(1)
            assert np.isfinite(shares).all(axis=None)
    for segment in study.segments:
        assert differences_sentence(influences(study), study, segment)


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.slow
def test_the_default_model_copes(table, case):
    assert_the_default_copes(AWKWARD[case](table))


@pytest.mark.slow
def test_the_default_model_copes_with_dual_response(forced):
    assert_the_default_copes(_with_ordered_price(read_study(DUAL["None rows"](forced))))
