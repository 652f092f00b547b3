"""The Segments page."""

from conjoint_core.data.study import CLUSTERS
from conjoint_core.simulation import streaming_study
from tests.support.pages import checked, choose, go, labelled, project, says, started, upload


def opened(table):
    app = started()
    return go(upload(app, table), "segments")


def view(app, key, name):
    app.button_group(key=key).set_value(name)
    return checked(app)


def test_segments_become_a_filter_on_other_pages_and_can_be_removed():
    app = opened(streaming_study(respondents=40, seed=3).table)
    assert {"Effective base", "Holdout hit rate \\(not weighted\\)"} <= set(app.table[0].value)
    labelled(
        view(app, "segment-view", "Preference segments").selectbox, "Number of segments"
    ).set_value(3)
    labelled(checked(app).button, "Use as a filter everywhere").click()
    assert checked(app).success
    sizes = project(app).study.segments[CLUSTERS].value_counts(sort=False).astype(str).tolist()
    assert len(sizes) == 3
    for page, key in [("partworths", "partworth-view"), ("hit_rates", "hit-rate-view")]:
        labelled(view(go(app, page), key, "By segment").selectbox, "Segment").set_value(CLUSTERS)
        assert checked(app).table[0].value["Respondents"].tolist()[:3] == sizes
    view(go(app, "segments"), "segment-view", "Preference segments")
    labelled(app.button, "Remove the filter").click()
    assert CLUSTERS not in project(checked(app)).study.segments
    view(app, "segment-view", "By a respondent column")
    assert labelled(app.selectbox, "Segment").value == "Household"


def test_a_tiny_study_without_columns_gets_messages():
    app = opened(
        streaming_study(respondents=15, seed=3).table.drop(columns=["Household", "Region"])
    )
    assert "at least 20 respondents" in app.info[0].value
    assert not app.button_group


def test_each_page_says_which_differences_are_beyond_chance():
    app = opened(streaming_study(respondents=150).table)
    assert says(app, "These groups differ beyond chance on")
    assert says(choose(app, "Segment", "Region"), "No difference between these groups")
    for page, key in [("partworths", "partworth-view"), ("simulator", "simulator-view")]:
        assert says(view(go(app, page), key, "By segment"), "No difference between these groups")
