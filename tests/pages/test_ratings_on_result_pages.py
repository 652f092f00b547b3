"""Partworths, Segments and Simulator on the partworths from ratings."""

from dataclasses import replace

import numpy as np
import pytest

from conjoint_core import Market, ordinal_path
from conjoint_core.data.study import CLUSTERS
from conjoint_core.ordinal.model import SVOR
from conjoint_core.project.reading import RatingReading
from conjoint_core.rating_simulation import hotel_reviews, snack_ratings
from pages.computing import warm_up
from pages.parts.sources import of_ratings
from tests.support import projects
from tests.support.pages import checked, choose, decide, go, labelled, press, project, tab

PATH_PAGE = "regularization_path"
VIEW_KEYS = {
    "partworths": "partworth-view",
    "segments": "segment-view",
    "simulator": "simulator-view",
}
QUICK = SVOR(scope="individual", theta=2.0, constraints="implicit")


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """On a busy machine, compiling takes longer than a page may."""
    warm_up.prepare_paths()


def with_ratings(app, table=None, model=QUICK):
    table = snack_ratings(respondents=24).table if table is None else table
    reading = projects.started(table, RatingReading).ratings
    return decide(app, lambda now: now.with_reading(reading).with_path(model=model))


def view(app, page, name):
    go(app, page).button_group(key=VIEW_KEYS[page]).set_value(name)
    assert not checked(app).error
    return app


def switch_to(app, source):
    labelled(app.radio, "Results from").set_value(source)
    return checked(app)


def every_view(app):
    for page, key in VIEW_KEYS.items():
        if not go(app, page).button_group:
            yield page, None
            continue
        for name in app.button_group(key=key).options:
            view(app, page, name)
            yield page, name


def test_ratings_alone_fill_every_view_and_offer_only_what_applies(app):
    seen = []
    for page, name in every_view(with_ratings(app)):
        assert app.get("plotly_chart") or len(app.dataframe) > 1, (page, name)
        assert "Results from" not in [radio.label for radio in app.radio]
        seen.append(name)
    assert seen[-5:] == ["Shares", "By segment", "Levels", "Price", "Best product"]
    labelled(app.toggle, "More settings").set_value(True)
    labels = {widget.label for widget in [*checked(app).selectbox, *app.toggle, *app.number_input]}
    assert "The price attribute" in labels
    assert not labels & {"Rule", "Offer None", "Exponent"}
    assert "needs a choice study" in go(app, "export").info[0].value


@pytest.mark.parametrize("C", [None, 8.0])
def test_the_pages_show_the_path_at_its_C(app, C):
    decide(with_ratings(app), lambda now: now.with_path(C=C, respondent="3"))
    ratings = project(app).ratings.result
    expected = ordinal_path(ratings, **vars(QUICK)).partworths(C)
    labelled(go(app, "partworths").radio, "Scale").set_value("Raw (score)")
    averages = checked(app).dataframe[0].value["Average"]
    np.testing.assert_allclose(averages, expected.values.mean(axis=0), atol=6e-4)
    assert "for everyone" in app.info[0].value
    shares = Market(expected).shares(project(app).rating_work.full_plan.scenarios[0])
    shown = go(app, "simulator").dataframe[-1].value["Base case"]
    np.testing.assert_allclose(shown, 100 * shares, atol=6e-4)


def test_the_work_of_the_path_page_is_not_repeated(app, monkeypatch):
    go(with_ratings(app, model=replace(QUICK, sigma=3.0)), PATH_PAGE)  # a σ that does not apply
    monkeypatch.setattr(of_ratings, "select", None)
    monkeypatch.setattr(of_ratings.rating_views, "OrdinalPath", None)
    assert go(app, "partworths").get("plotly_chart")


def test_each_source_has_its_own_scenarios_and_segments(loaded):
    app = view(with_ratings(loaded), "simulator", "How sure")
    before = project(app)
    assert labelled(switch_to(app, "Ratings").selectbox, "Scenario").value == "Base case"
    press(view(app, "simulator", "Best product"), "Make the first a scenario")
    choose(app, "Cost of every unit", 0.5)
    press(view(app, "segments", "Preference segments"), "Use as a filter everywhere")
    choose(go(app, "simulator"), "People", f"{CLUSTERS}: Segment 1")
    assert labelled(app.selectbox, "Scenario").options == ["Base case", "Most share"]
    assert project(app).rating_work.full_plan.fixed_cost == 0.5
    assert project(app).choice_decisions == before.choice_decisions
    assert go(app, PATH_PAGE).radio[0].value == "Ratings"
    go(app, "simulator")
    assert labelled(switch_to(app, "The choice study").selectbox, "Scenario").options == [
        "Base case"
    ]
    assert not any(CLUSTERS in group for group in labelled(app.selectbox, "People").options)
    for _ in range(3):
        press(app, "Undo")
    assert project(app).rating_work == before.rating_work


def test_a_scenario_on_ratings_is_unsaved_work(app):
    tab(app).note_saved(project(with_ratings(app)))
    assert not tab(go(app, "simulator")).has_unsaved_work
    assert tab(press(app, "Copy")).has_unsaved_rating_work


def alike_people():
    """One simulated person's ratings, dealt out to 24."""
    table = snack_ratings(respondents=1, profiles=192).table.drop(columns=["profile", "Exercise"])
    return table.assign(respondent=table.index % 24)


@pytest.mark.parametrize(
    ("table", "model", "reason"),
    [
        (alike_people(), SVOR(theta=0.0), "no better. For individual ones, set"),
        (alike_people(), SVOR(scope="pooled"), "set to Pooled. For individual ones, set"),
        (hotel_reviews(rows=120).table, SVOR(), "needs a respondent column"),
    ],
)
def test_pooled_partworths_say_why_and_what_to_do(app, table, model, reason):
    for _ in every_view(with_ratings(app, table, model)):
        assert "Everyone has the same partworths" in app.warning[0].value
        assert reason in app.warning[0].value
    assert "no preference segments" in go(app, "segments").info[0].value
