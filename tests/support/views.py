"""Going through every view of the pages that show a study's results."""

from tests.support.pages import checked, go, press

# Each page, with the key of the buttons that choose its view.
VIEW_KEYS = {
    "check": "check-view",
    "fit": None,
    "regularization_path": None,
    "partworths": "partworth-view",
    "hit_rates": "hit-rate-view",
    "sensitivity": "sensitivity-view",
    "simulator": "simulator-view",
    "segments": "segment-view",
    "export": None,
}


def every_view(app):
    """Open each view in turn, and yield its page and name. A page without views has no name."""
    for page, key in VIEW_KEYS.items():
        choosers = [group for group in go(app, page).button_group if group.key == key]
        if not choosers:
            yield page, None
            continue
        for view in choosers[0].options:
            app.button_group(key=key).set_value(view)
            checked(app)
            yield page, view


def shows_results(app, page):
    """Whether there is a chart or a table of results, or on Export the files. No message counts."""
    if page == "export":
        return "Download report.xlsx" in [button.label for button in app.get("download_button")]
    tables = len(app.dataframe) + len(app.table)
    if page == "simulator":
        tables -= 1  # the products, which are entered above every view
    return bool(app.get("plotly_chart")) or tables > 0


def visit_every_view(app):
    """Each view shows results, or says why this study has none."""
    for page, view in every_view(app):
        if view == "How sure":
            press(app, "Work out intervals")
        assert shows_results(app, page) or app.info or app.warning, (page, view)
        assert not app.error, (page, view)
    assert go(app, "fit").get("plotly_chart")
