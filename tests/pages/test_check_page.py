"""The Check page, and its exclusions on other pages."""

import numpy as np

from conjoint_core import flag_respondents
from conjoint_core.reading.roles.role import Role
from tests.support.pages import (
    checked,
    choose,
    go,
    labelled,
    project,
    upload,
)


def test_exclusion_refits_and_can_be_undone(loaded, study):
    before = go(loaded, "hit_rates").metric[0].value
    go(loaded, "check").button_group(key="check-view").set_value("Respondents")
    wide = "Enough to catch 95% of random responders"
    labelled(checked(loaded).selectbox, "Flag as random").set_value(wide)
    checked(loaded).button(key="exclude-random").click()
    flagged = flag_respondents(study).flagged(["random"], 0.95)
    assert project(checked(loaded)).sample.excluded == set(flagged)
    assert any("the hit rate goes from" in caption.value for caption in loaded.caption)
    assert f"{24 - len(flagged)} respondents" in go(loaded, "partworths").caption[0].value
    labelled(go(loaded, "data").selectbox, "Region").set_value(Role.IGNORE)
    assert project(checked(loaded)).study.n_respondents == 24 - len(flagged)
    labelled(go(loaded, "check").button, "Bring everyone back").click()
    assert go(checked(loaded), "hit_rates").metric[0].value == before


def test_the_data_page_shows_exclusions_and_a_reason_is_taken_back_alone(app, table, study):
    random = flag_respondents(study).flagged(["random"], 0.95)
    fast = table.respondent.isin([int(random[0])])
    go(upload(app, table.assign(duration=np.where(fast, 10, 600))), "check")
    app.button_group(key="check-view").set_value("Respondents")
    checked(app).button(key="exclude-speeder").click()
    choose(checked(app), "Flag as random", "Enough to catch 95% of random responders")
    app.button(key="exclude-random").click()
    shown = go(checked(app), "data").warning[0].value
    assert f"Speeders: 1\n- Likely random, at the 95% cut: {len(random)}" in shown
    go(app, "check").button(key="include-random").click()
    assert project(checked(app)).sample.excluded == {random[0]}
