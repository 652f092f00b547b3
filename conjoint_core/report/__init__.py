"""What the client takes home: a workbook and a web page. `docs/hand-over.md` describes them."""

from conjoint_core.report.contents import Report
from conjoint_core.report.web_page import web_page
from conjoint_core.report.workbook import workbook

__all__ = ["Report", "files", "web_page", "workbook"]


def files(report: Report) -> dict[str, bytes]:
    """The report's files, by name."""
    return {"report.xlsx": workbook(report), "report.html": web_page(report)}
