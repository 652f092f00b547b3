"""The exact path of the linear SVMs on choices."""

import numpy as np
import pandas as pd
import pytest

from conjoint_core import AdaptiveSVM, CovarianceSVM, InputError, LinearSVM, assess, read_study
from conjoint_core.cli import main
from conjoint_core.data import limits
from conjoint_core.evaluation.choice_path import SIDES, ChoicePath, stops_for, validate_path
from conjoint_core.simulation import streaming_study
from tests.support.command import as_json
from tests.support.studies import from_text

MODELS = [
    LinearSVM(C=1, theta=8),
    LinearSVM(C=0.3, theta=0),
    AdaptiveSVM(),
    AdaptiveSVM(C=4, theta=128, covariance=0),
    CovarianceSVM(),
]


def path_of(study, model):
    return ChoicePath(study, model, stops_for(model))


def test_a_case_by_hand():
    # One task, whose difference is (1, −1). So w = C·(1, −1) until its margin 2C reaches 1.
    study = from_text("respondent,task,colour,chosen\n1,1,red,1\n1,1,blue,0")
    path = path_of(study, LinearSVM(theta=0))
    assert path.breakpoints == pytest.approx([0.5])
    assert path.summaries.partworths.loc[[0.25, 2.0], "colour: red"].tolist() == [0.25, 0.5]
    assert path.summaries.answers.loc[[0.25, 2.0]].to_numpy().tolist() == [[1, 0, 0], [0, 1, 0]]
    assert path.moves_of(0).to_numpy().tolist() == [["1", 0.0, "inside"], ["1", 0.5, "on"]]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_the_path_is_the_fit_at_every_C(study, model):
    names = [attribute.name for attribute in study.attributes]
    model = model.with_interactions([names[:2]])
    path = path_of(study, model)
    assert path.stops[0] <= model.C / 8 < 8 * model.C <= path.stops[-1]
    turns = path.breakpoints[:: len(path.breakpoints) // 3]
    for C in (model.C, *turns, *(1.01 * turns[:-1])):
        on_path, fit = path.at(C), model.with_settings({"C": C, "tol": 1e-10}).fit(study)
        assert on_path.duality_gap <= 1e-8
        assert on_path.objective == pytest.approx(fit.objective, rel=1e-8)
        assert on_path.coefficients == pytest.approx(fit.coefficients, abs=1e-3)


def test_the_summaries_are_those_of_a_fit_with_segments_weights_and_an_order():
    study = read_study(streaming_study(respondents=200).table)
    study, model = study.with_orders({study.attributes[-1].name: -1}), AdaptiveSVM(tol=1e-10)
    path, partworths = path_of(study, model), model.fit(study).by_level()
    means, importances, answers = (table.loc[model.C].to_numpy() for table in path.summaries)
    assert means == pytest.approx(partworths.summary()["mean"], abs=1e-4)
    assert importances == pytest.approx(partworths.importance_summary()["mean"], abs=1e-2)
    assert answers.sum() == study.n_tasks
    assert path.partworths_of(7).loc[model.C].to_numpy() == pytest.approx(
        partworths.values[7], abs=1e-3
    )


def test_a_respondents_moves_agree_with_their_margins(study):
    path, person = path_of(study, LinearSVM(theta=2)), 5
    moves, seen = path.moves_of(person), set()
    for C in (0.011, 0.13, 0.9, 70.0):
        utilities = path.at(C).utilities(study)
        told = moves[moves.C <= C].groupby("task", sort=False)["to"].last()
        for side, task in zip(told, np.flatnonzero(study.task_respondents == person), strict=True):
            shown = utilities[slice(*study.task_starts[task : task + 2])]
            lead = shown[study.chosen[task]] - np.delete(shown, study.chosen[task]).max()
            assert side == SIDES[1 + int(np.sign(round(lead - 1, 6)))]
            seen.add(side)
    assert seen == set(SIDES)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[2]], ids=str)
def test_the_hit_rate_is_that_of_fit(study, model):
    tuning = validate_path(study, model, stops_for(model), holdout=2)
    for tried in (model, tuning.best):
        expected = assess(study, tried, 2).validation.hit_rate()
        assert tuning.hit_rates[tried][:3] == pytest.approx(expected[:3])


def test_a_study_past_the_limit_is_refused(study, monkeypatch):
    monkeypatch.setattr(limits, "CHOICE_PATH_CELLS", 1000)
    with pytest.raises(InputError, match="comparisons; the limit is"):
        path_of(study, LinearSVM())


@pytest.mark.parametrize("flags", ["--model svm --theta 8", "--theta 64", ""])
def test_the_commands_objective_is_that_of_fit(table, tmp_path, capsys, flags):
    table.to_csv(file := tmp_path / "choices.csv", index=False)
    out = tmp_path / "out"
    path = as_json(capsys, "path", file, *flags.split(), "--at", 3.3, "--out", out)
    fit = as_json(capsys, "fit", file, *flags.split(), "--C", 3.3)
    assert path["parameters"] == fit["parameters"]
    assert path["objective"] == pytest.approx(fit["objective"], rel=1e-6)
    curve = pd.read_csv(out / "validation.csv", index_col="C")["hit_rate"]
    assert curve[3.3] == pytest.approx(fit["hit_rate_validation"])
    assert curve[path["best_C"]] == curve.max()


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--model hb", "that of a linear SVM"), ("--model svm --scope pooled", "not apply with")],
)
def test_the_command_says_what_has_no_path(table, tmp_path, capsys, flags, message):
    table.to_csv(file := tmp_path / "choices.csv", index=False)
    assert main(["path", str(file), *flags.split()]) == 1
    assert message in capsys.readouterr().err
