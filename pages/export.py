"""Export: the files that a client takes home, and the project file to come back to."""

from collections.abc import Callable

import streamlit as st

from conjoint_core.market.plan import is_example
from conjoint_core.report import Report, web_page, workbook
from conjoint_core.report.contents import NO_SHARES
from conjoint_core.report.method import method_note
from conjoint_core.report.workbook import without_simulator
from conjoint_core.results.csv_files import to_csv
from pages.computing import results
from pages.frame import saving
from pages.ui import navigation, widgets

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def download(file_name: str, kind: str, make: Callable[[], bytes]) -> None:
    st.download_button(
        f"Download {file_name}",
        make,
        file_name,
        kind,
        key=f"export-{file_name}",
        on_click="ignore",
        icon=":material/download:",
    )


def offer(title: str, text: str, file_name: str, kind: str, make: Callable[[], bytes]) -> None:
    st.subheader(title)
    download(file_name, kind, make)
    st.caption(text)


st.title("Export")
project = results.require_study()
st.caption(results.summary(project))
report = Report(
    project.name,
    project.model,
    results.warned(project),
    results.assessment(project),
    project.study,
    project.plan,
    len(project.sample.excluded),
)
if report.estimate.scale != 0:  # otherwise the warning above says why nothing has shares
    for scenario, _, problem in report.outcomes:
        if problem:
            text = f"{scenario.name}: {NO_SHARES} {problem} Correct it on the Simulator page."
            st.warning(widgets.literal(text))
sheets, page, utilities, project_file = st.columns(4, border=True)
with sheets:
    contents = without_simulator(report) or (
        "A simulator that runs in Excel, starting from your base case, with utilities, "
        "importances and validation. It holds each respondent's id, utilities and segments."
    )
    offer("Workbook", contents, "report.xlsx", XLSX, lambda: workbook(report))
with page:
    contents = (
        "Charts, scenarios and segments in one file that opens in any browser, offline. It lists "
        "no respondents."
    )
    offer("Report", contents, "report.html", "text/html", lambda: web_page(report))
with utilities:
    contents = "Each respondent's raw utilities on the logit scale, for other software."
    offer("Utilities", contents, "utilities.csv", "text/csv", lambda: to_csv(report.raw.frame()))
    download("buyers.csv", "text/csv", lambda: to_csv(report.estimate.buyers.frame()))
    st.caption("The plausible buyers behind the simulator's shares: several for each respondent.")
with project_file:
    st.subheader("Project")
    saving.button()
    st.caption("Your data, settings and scenarios, to reopen here or on another computer.")
if all(is_example(scenario, project.study) for scenario in project.plan.scenarios):
    st.info("You have set up no scenario yet, so the files show three example products.")
    navigation.link("simulator")
st.subheader("Method note")
st.caption("The workbook and the report carry this note, ready to quote.")
for paragraph in method_note(report):
    st.markdown(widgets.literal(paragraph))
