"""The Regularization path page, on ratings."""

from conjoint_core import ordinal_path
from conjoint_core.rating_simulation import INTENT, intent_ratings, snack_ratings
from tests.support.pages import (
    checked,
    decide,
    go,
    labelled,
    project,
    sliders,
)


def test_the_ordinal_path_from_a_text_scale_to_every_view(app):
    go(app, "regularization_path").file_uploader[0].set_value(
        [("words.csv", intent_ratings().table.head(96).to_csv(index=False).encode(), "text/csv")]
    )
    assert "needs confirming" in checked(app).warning[0].value
    assert app.multiselect[0].value == list(INTENT)
    labelled(app.button, "Use this order").click()
    ratings = project(checked(app)).ratings.result
    expected = ordinal_path(ratings)
    assert sliders(app) == [expected.best_C]
    assert app.metric[0].value == f"{expected.cv_mae:.2f}"
    decide(app, lambda now: now.with_path(C=32.0))  # as the slider would
    assert checked(app).metric[0].value == f"{expected.selection.validation.errors_at(32).mae:.2f}"
    for view, drawn in (("Along the path", 4), ("Against baselines", 0), ("At this C", 3)):
        app.button_group(key="path-view").set_value(view)
        assert len(checked(app).get("plotly_chart")) == drawn
    labelled(app.selectbox, "People").set_value("One respondent")
    labelled(checked(app).selectbox, "Kernel").set_value("gaussian")
    assert any("One set of average effects" in text.value for text in checked(app).markdown)
    legend = app.get("plotly_chart")[0].proto.spec
    assert "Respondent 1" in legend
    assert "Everyone" not in legend


def test_theta_is_tuned_until_it_is_set(app):
    content = snack_ratings(respondents=6).table.to_csv(index=False).encode()
    go(app, "regularization_path").file_uploader[0].set_value([("snacks.csv", content, "text/csv")])
    assert project(checked(app)).rating_path.model.theta is None
    labelled(app.selectbox, "θ: pull").set_value(0.5)
    assert project(checked(app)).rating_path.model.theta == 0.5
    labelled(app.selectbox, "θ: pull").set_value("Tuned")
    assert project(checked(app)).rating_path.model.theta is None


def test_a_faulty_table_is_not_stacked_on_the_loaded_one(app):
    table = snack_ratings(respondents=4).table
    for name, own in (("good.csv", table), ("flat.csv", table.assign(rating=3))):
        content = own.to_csv(index=False).encode()
        go(app, "regularization_path").file_uploader[0].set_value([(name, content, "text/csv")])
        checked(app)
    assert app.error
    assert project(app).ratings.name == "good.csv"
