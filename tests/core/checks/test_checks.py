import json

import numpy as np
import pandas as pd
import pytest

from conjoint_core import (
    InputError,
    LinearSVM,
    design_problems,
    flag_respondents,
    level_counts,
    read_study,
)
from conjoint_core.checks.counts import position_bias
from conjoint_core.checks.mixture import mix_of
from conjoint_core.cli import main
from conjoint_core.simulation import camera_study, with_random_responders
from tests.support import exports
from tests.support.studies import from_text


def test_counts_by_hand():
    study = from_text(
        "id,task,chosen,brand\n1,1,1,a\n1,1,0,b\n1,2,0,a\n1,2,1,c\n1,3,1,a\n1,3,0,b\n"
    )
    expected = [[3, 2, 2 / 3, 1.5], [2, 0, 0, 1], [1, 1, 1, 0.5]]
    np.testing.assert_allclose(level_counts(study), expected)
    np.testing.assert_allclose(position_bias(study).table, [[2 / 3, 0.5], [1 / 3, 0.5]])


def test_a_linear_attribute_is_counted_in_bands(table):
    table["size"] = np.where(table.none, "", table.index % 97 + 100)
    counts = level_counts(read_study(table)).loc["size"]
    assert (len(counts), counts.shown.sum(), counts.index[0][:6]) == (5, 24 * 36, "100 to")


def test_position_bias_is_found_only_where_it_is():
    table = camera_study(seed=3).table
    assert position_bias(read_study(table)).p_value > 0.01
    table["chosen"] = np.where(table.task % 5 == 0, table.alternative == 2, table.chosen)
    assert position_bias(read_study(table)).verdict.startswith("Position 2 is picked")


def test_a_sound_design_has_no_problems(study):
    assert design_problems(study) == []


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (
            lambda t: t.Catalogue == "Films",
            "“Catalogue: Films” and “New: .*” are confounded: they always",
        ),
        (
            lambda t: (t.Catalogue == "Films") ^ (t.index == 5),
            "“Catalogue: Films” and “New: .*” .* nearly always",
        ),
        (lambda t: t.task % 2, "“New: .” never varies within a task"),
    ],
)
def test_confounded_levels_are_named(table, column, expected):
    table = table[table.none == 0].drop(columns="none")
    table = table.assign(New=column(table), chosen=(table.alternative == 1 + table.task % 3) * 1)
    (problem,) = design_problems(read_study(table, roles={"New": "levels"}))
    assert pd.Series([problem]).str.contains(expected).item()


def test_levels_that_only_the_labels_have_are_named(table):
    labels = exports.labels(table)
    labels.loc[3, "Catalogue"] = "Radio"
    study = read_study([exports.cho(table), exports.workbook("labels.xlsx", x=labels)])
    assert design_problems(study) == [
        "Never shown, so without a partworth of their own: “Catalogue: Radio”."
    ]


@pytest.fixture
def suspects(table):
    """Respondent 1 speeds, 2 keeps to one position until the holdout, and 3 always says None."""
    table["sys_ElapsedTime"] = np.where(table.respondent == 1, 119, 300)
    table.loc[(table.respondent == 2) & (table.task <= 10), "chosen"] = 1 * (table.alternative == 2)
    table.loc[table.respondent == 3, "chosen"] = table.none
    return table


def test_plain_flags(suspects):
    flags = flag_respondents(read_study(suspects), random=False)
    assert [
        flags.flagged([name]) for name in ("speeder", "same-position", "always-none", "random")
    ] == [["1"], ["2"], ["3"], []]


@pytest.mark.slow
def test_planted_random_responders_are_caught():
    table, planted = with_random_responders(
        camera_study(respondents=200, seed=1).table, 0.2, seed=1
    )
    flags = flag_respondents(read_study(table))
    for cut, caught, lost in ((None, 0.7, 0.02), (0.95, 0.85, 0.15)):
        flagged = set(flags.flagged(["random"], cut))
        assert len(flagged & planted) >= caught * 40
        assert len(flagged - planted) <= lost * 160


@pytest.mark.parametrize(("guessers", "lead"), [(0, 3), (200, 3), (200, 1), (1000, 3)])
def test_the_mix_flags_only_what_it_can_tell_apart(guessers, lead):
    rng = np.random.default_rng(0)
    scores = rng.normal(np.where(np.arange(1000) < guessers, 0, lead))
    mix = mix_of(scores, rng.normal(size=400))
    if lead < 2 or guessers == 1000:
        assert mix is None
    else:
        assert mix.share == pytest.approx(guessers / 1000, abs=0.04)
        flagged = scores < mix.threshold
        assert flagged[guessers:].mean() < 0.01
        assert flagged[:guessers].sum() >= guessers / 2


def test_exclusion_equals_reading_without_those_people(table, study):
    expected, found = read_study(table[~table.respondent.isin([2, 24])]), study.without(["2", 24])
    pd.testing.assert_frame_equal(
        LinearSVM().fit(found).partworths, LinearSVM().fit(expected).partworths
    )
    pd.testing.assert_frame_equal(found.segments, expected.segments)
    np.testing.assert_array_equal(found.weights, expected.weights)
    for ids, message in ((["99"], "no respondent “99”"), (study.respondents, "everyone")):
        with pytest.raises(InputError, match=message):
            study.without(ids)


def test_the_commands_flag_and_exclude(suspects, tmp_path, capsys):
    suspects.to_csv(path := tmp_path / "survey.csv", index=False)
    assert main(["check", str(path), "--flags", "--json", "--out", str(tmp_path)]) == 0
    flags = json.loads(capsys.readouterr().out)["flags"]
    assert flags["speeder"] == ["1"]
    given = ["fit", str(path), "--model", "svm", "--C", "1", "--theta", "4", "--json"]
    main([*given, "--exclude", "speeder", "--exclude", "always-none"])
    found = json.loads(capsys.readouterr().out)
    assert found["excluded"] == ["1", "3"]
    assert (
        found["objective"] == LinearSVM(theta=4).fit(read_study(suspects).without("13")).objective
    )
    main([*given, "--exclude-ids", str(tmp_path / "flagged.csv")])
    assert set(json.loads(capsys.readouterr().out)["excluded"]) == set().union(*flags.values())
    (tmp_path / "bare.txt").write_text("1\n2\n")
    main([*given, "--exclude-ids", str(tmp_path / "bare.txt")])
    assert json.loads(capsys.readouterr().out)["excluded"] == ["1", "2"]
