"""The Regularization path page, on the choice study."""

from conjoint_core import AdaptiveSVM, PooledLogit
from tests.support.pages import checked, decide, go, labelled, press, project, sliders, tab


def look_at(app, C):
    """As the slider's callback does."""
    tab(app).view[f"path-C-{project(app).choices.survey.hex}"] = project(app).model.C, C
    return checked(app)


def test_it_opens_on_the_path_and_carries_a_C_to_fit(loaded):
    tuned = project(go(loaded, "fit")).model
    app = go(loaded, "regularization_path")
    assert len(app.get("plotly_chart")) == 4
    assert sliders(app) == [tuned.C, tuned.theta]
    assert labelled(app.button, "Use this C").disabled
    shown = look_at(app, 0.75).metric[0].value
    assert project(app).model == tuned
    press(app, "Use this C")
    assert project(app).model == tuned.with_settings({"C": 0.75})
    assert go(app, "fit").metric[0].value == shown


def test_one_respondent_is_laid_over_the_average(loaded):
    app = go(loaded, "regularization_path")
    labelled(app.toggle, "Lay one respondent over the average").set_value(True)
    charts = [chart.proto.spec for chart in checked(app).get("plotly_chart")]
    assert "on average" in charts[0]
    assert '"Task"' in charts[-1]


def test_a_model_without_a_path_offers_the_svm(loaded):
    app = go(decide(loaded, lambda now: now.with_model(PooledLogit)), "regularization_path")
    assert "that of the linear SVM" in app.info[0].value
    press(app, "Switch to the linear SVM")
    assert type(project(app).model) is AdaptiveSVM
    assert len(app.get("plotly_chart")) == 4
