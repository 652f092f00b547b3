"""The Python calls."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import conjoint_core as core
from benchmarks.common import peak_megabytes, reset_peak, timed
from benchmarks.features.inputs import Cost, Files
from conjoint_core import clusters, project, report
from conjoint_core.evaluation import sensitivity
from conjoint_core.market import search, uncertainty, willingness
from conjoint_core.market.opening import first_plan
from conjoint_core.models import MODELS
from conjoint_core.progress import Cancelled

Result = TypeVar("Result")

PATIENCE = 60  # seconds, after which a model is stopped


def _compare(study: core.Study, name: str) -> None:
    deadline = time.perf_counter() + PATIENCE

    def progress(_: float) -> None:
        if time.perf_counter() > deadline:
            raise Cancelled

    with suppress(Cancelled):
        core.compare(study, [name], progress=progress)


def _run(files: Files) -> dict[str, Cost]:
    costs = {}

    def step(name: str, work: Callable[[], Result]) -> Result:
        reset_peak()
        seconds, result = timed(work)
        costs[name] = Cost(seconds, peak_megabytes())
        return result

    study = step("Read", lambda: core.read_study(files.choices))
    step("Counts and design", lambda: (core.level_counts(study), core.design_problems(study)))
    step("Flag respondents", lambda: core.flag_respondents(study))
    model = step("Tune the SVM", lambda: core.tune(study, core.LinearSVM())).best
    step("One fit", lambda: model.fit(study))
    assessment = step("Hit rates", lambda: core.assess(study, model))
    estimate = step("Calibrated utilities", lambda: core.estimate(study, model))
    step("Sensitivity to θ", lambda: sensitivity.vary(study, model, model.settings[1:]))
    step("Preference segments", lambda: clusters.find_segments(estimate.utilities))

    plan = first_plan(study)
    market, base = core.Market(estimate, plan), plan.scenarios[0]
    step("Shares", lambda: market.shares(base))
    contest = core.Contest(market, base, base.products[1].name)
    step("Price curves", contest.curves)
    step("Willingness to pay", lambda: willingness.against_competitors(contest))
    step("Best product", lambda: search.search(contest, "revenue"))
    step(
        "Intervals",
        lambda: uncertainty.resample(estimate, model).intervals(market, lambda m: m.shares(base)),
    )
    contents = report.Report(files.choices.name, model, estimate, assessment, study, plan, 0)
    step("Workbook", lambda: report.workbook(contents))
    step("HTML report", lambda: report.web_page(contents))
    opened = step("Open a project", lambda: project.open_project(files.project))
    step("Save a project", lambda: project.to_bytes(opened))

    for name in list(MODELS)[1:]:
        step(f"Tune and test `{name}`, for at most {PATIENCE} s", partial(_compare, study, name))
    step("Ordinal path", lambda: core.ordinal_path(core.read_ratings(files.ratings)))
    return costs


def measure(files: Files, warm_up: Files) -> dict[str, Cost]:
    """A first run on a tiny study loads the libraries and the compiled code."""
    _run(warm_up)
    return _run(files)
