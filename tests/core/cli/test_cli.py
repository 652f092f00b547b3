import numpy as np
import pandas as pd
import pytest

from conjoint_core import LinearSVM, assess, estimate, tune
from conjoint_core.cli import main
from tests.support.command import as_json


@pytest.fixture
def path(table, tmp_path):
    table.to_csv(tmp_path / "survey.csv", index=False)
    return str(tmp_path / "survey.csv")


def test_check(path, table, capsys):
    found = as_json(capsys, "check", path, "--role", "Monthly price=linear")
    *choices, none = table.groupby("alternative").chosen.sum()
    assert [found[key] for key in ("respondents", "tasks", "choices", "none")] == [
        24,
        288,
        choices,
        none,
    ]
    assert found["attributes"]["Screens at once"] == ["1", "2", "4"]
    assert found["linear"] == ["Monthly price"]
    main(["check", path])
    assert "24 respondents answered 288 tasks" in capsys.readouterr().out


def test_fit_with_given_settings(path, study, tmp_path, capsys):
    out = tmp_path / "new" / "folder"
    flags = ["--model", "svm", "--C", "2", "--theta", "8", "--holdout", "3"]
    found = as_json(capsys, "fit", path, *flags, "--out", str(out))
    model = LinearSVM(C=2, theta=8)
    assessment = assess(study, model, 3)
    assert found["parameters"] == {"C": 2, "theta": 8}
    assert found["objective"] == pytest.approx(model.reference_fit(study).objective, rel=1e-6)
    assert found["duality_gap"] <= 1e-6
    assert found["hit_rate_in"] == assessment.in_sample.hit_rate().value
    assert found["hit_rate_holdout"] == assessment.holdout.hit_rate().value
    assert found["rlh_holdout"] == assessment.holdout.rlh()
    written = pd.read_csv(out / "utilities.csv", index_col="respondent")
    np.testing.assert_allclose(written, estimate(study, model).utilities.frame(), atol=1e-8)


def test_fit_tunes_what_is_not_given(path, study, capsys):
    default, papers = (as_json(capsys, "fit", path, *flags) for flags in ([], ["--model", "svm"]))
    assert (default["model"], default["parameters"]) == (
        "adaptive-svm",
        tune(study).best.parameters,
    )
    assert papers["parameters"] == tune(study, LinearSVM()).best.parameters
    found = as_json(capsys, "fit", path, "--theta", "0", "--holdout", "0")
    assert found["parameters"]["theta"] == 0
    assert found["hit_rate_holdout"] is found["rlh_holdout"] is None
    main(["fit", path])
    assert "Holdout" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--C", "-1"], "C must lie between"),
        (["--holdout", "12"], "from 0 to 11"),
        (["--role", "Region"], "COLUMN=ROLE"),
        (["--role", "alternative=answer"], "That is most of them"),
        (["--out", __file__], "cannot be written"),
        (["--sigma", "2"], "--sigma does not apply"),
        (["--model", "kernel-svm", "--degree", "2"], "--degree does not apply"),
        (["--model", "kernel-svm", "--kernel", "cubic"], "The kernel must be"),
        (["--model", "kernel-svm", "--kernel", "polynomial", "--degree", "2.5"], "whole number"),
        (["--model", "kernel-svm", "--sigma", "nan"], "must lie between"),
        (["--model", "two-step-svm", "--gamma", "2"], "between 0 and 1"),
        (["--model", "hb", "--chains", "0"], "whole number"),
    ],
)
def test_bad_input_is_one_message(path, capsys, options, message):
    assert main(["fit", path, *options]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    ("model", "parameters", "table_name"),
    [
        (
            "kernel-svm --kernel gaussian --sigma 2 --theta 0",
            {"C", "theta", "sigma"},
            "interactions",
        ),
        (
            "kernel-svm --kernel polynomial --degree 2 --C 1",
            {"C", "theta", "degree"},
            "interactions",
        ),
        ("two-step-svm", {"C", "gamma"}, None),
        ("chapelle-svm --C-hat 2", {"C", "C_hat"}, None),
        ("log-het", {"gamma"}, None),
        ("hb --iterations 400 --chains 2 --seed 5", set(), "convergence"),
        ("logit", set(), "standard_errors"),
        ("covariance-svm", {"C", "theta"}, None),
        ("best", set(), None),
    ],
)
@pytest.mark.slow
def test_every_model(path, tmp_path, capsys, model, parameters, table_name):
    arguments = ["fit", path, "--model", *model.split(), "--out", str(tmp_path / "out")]
    found = as_json(capsys, *arguments)
    assert found["parameters"].keys() == parameters
    assert found["hit_rate_validation"] > 0.3
    assert found["duality_gap"] <= 1e-6 if parameters else found["duality_gap"] is None
    assert pd.read_csv(tmp_path / "out" / "utilities.csv").shape == (24, 18)
    if table_name:
        assert len(pd.read_csv(tmp_path / "out" / f"{table_name}.csv")) == len(found[table_name])
    main(arguments)
    assert f"{found['hit_rate_holdout']:.1%}" in capsys.readouterr().out


def test_unknown_model(path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["fit", path, "--model", "oracle"])
    assert capsys.readouterr().err.count("\n") == 1
