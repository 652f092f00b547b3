"""Driving the pages without a browser."""

import json

from streamlit.testing.v1 import AppTest

from conjoint_core.project.reading import ChoiceReading
from conjoint_core.resources import ROOT
from pages.session.loader import Loader

FOLDED = [
    "Change a column's role: attribute, segment, weight or not used",
    "Rename or reorder levels, or enter real prices",
    "Say which levels are better, as in “cheaper is better”",
    "Correct how the files are read",
]


def started():
    return checked(AppTest.from_string("import app; app.main()", default_timeout=120))


def checked(app):
    """Run the page, with the Data page's expanders open."""
    for title in FOLDED:
        app.session_state[title] = True
    app.run()
    assert not app.exception
    return app


def go(app, page):
    return checked(app.switch_page(str(ROOT / "pages" / f"{page}.py")))


def drop(app, name, content, page="data"):
    go(app, page).file_uploader[0].set_value([(name, content, "text/csv")])
    return checked(app)


def upload(app, table, name="survey.csv", page="data"):
    return drop(app, name, table.to_csv(index=False).encode(), page)


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def press(app, label):
    labelled(app.button, label).click()
    return checked(app)


def choose(app, label, value):
    labelled([*app.selectbox, *app.multiselect, *app.number_input], label).set_value(value)
    return checked(app)


def switch(app, label, is_on=True):
    labelled(app.toggle, label).set_value(is_on)
    return checked(app)


def pick_model(app, name):
    """Through the Fit page's menu, or the switch that stands for this form of the SVM."""
    switches = {"svm": "The paper's exact form", "kernel-svm": "Gaussian kernel"}
    if name not in switches:
        return choose(go(app, "fit"), "Model", name)
    if labelled(go(app, "fit").selectbox, "Model").value != "adaptive-svm":
        choose(app, "Model", "adaptive-svm")
    return switch(app, switches[name])


def says(app, words):
    return any(words in text.value for text in [*app.markdown, *app.caption])


def tab(app):
    return app.session_state["tab"]


def project(app):
    return tab(app).project


def decide(app, change):
    tab(app).decide("a test's change", change)
    return app


def amend(app, **changes):
    Loader(tab(app), ChoiceReading).amend(**changes)
    return app


def slide(app, **settings):
    """AppTest cannot move a component, so this does as its callback. Chromium drags it for real."""
    return go(decide(app, lambda now: now.with_hand_set(settings)), "fit")


def sliders(app):
    shown = [json.loads(each.proto.json) for each in app.get("bidi_component")]
    return [each["stops"][each["place"]]["value"] for each in shown]


def sign(app):
    return next((text.value for text in app.markdown if "-badge[" in text.value), "")


def standings(app):
    """The comparison's table, by model."""
    return app.dataframe[0].value.set_index("Model")


def use_model(app, title):
    """Click a row's “Use this”. AppTest has no button column, so this sends what a browser does."""
    table, states = standings(app), app._tree.get_widget_states()
    click = {"row": table.index.get_loc(title), "label": table["Use"][title]}
    state = states.widgets.add(id=app.dataframe[0].proto.button_click_widgets["Use"])
    state.string_trigger_value.data = json.dumps(click)
    return checked(app._run(states))
