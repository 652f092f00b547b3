"""The Export page."""

from tests.support.pages import go, started, upload


def test_the_export_page_builds_nothing_until_asked(table, monkeypatch):
    for name in ("workbook", "web_page"):
        monkeypatch.setattr(f"conjoint_core.report.{name}", lambda _: 1 / 0)
    app = started()
    assert "Upload" in go(app, "export").info[0].value
    labels = {button.label for button in go(upload(app, table), "export").get("download_button")}
    names = ("report.xlsx", "report.html", "utilities.csv", "buyers.csv")
    assert {"Save project", *(f"Download {name}" for name in names)} <= labels
