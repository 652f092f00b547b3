"""The Sensitivity page."""

from tests.support.pages import (
    checked,
    go,
    project,
    sign,
)


def test_fit_and_the_map_name_the_same_best(loaded):
    def best_named(app):
        return next(
            text.value.split("The best is ")[1]
            for text in app.caption
            if "The best is" in text.value
        )

    before = project(loaded).model
    go(loaded, "sensitivity").button_group(key="sensitivity-view").set_value("Map")
    assert best_named(checked(loaded)) == best_named(go(loaded, "fit"))
    assert (project(loaded).model, sign(loaded)) == (before, "")
