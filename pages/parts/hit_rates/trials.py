"""Tuning and testing the models to compare, and switching to one.

A model's `name` is its key in `CONTENDERS`.
"""

from collections.abc import Callable, Iterable
from functools import partial

import streamlit as st

from conjoint_core import ConjointError, assess, tune
from conjoint_core.evaluation.comparison import CONTENDERS, Trial
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.evaluation.newcomers import predict_newcomers
from conjoint_core.evaluation.tuning import Tuning
from conjoint_core.models.base import Model
from conjoint_core.progress import Progress
from conjoint_core.project import Project
from conjoint_core.project.setups import Setup
from pages.computing import results
from pages.computing.waiting import compute, wait_for
from pages.session.tab import tab
from pages.ui import widgets

_CURRENT = "current"  # stands for the model in use, if it is none of the contenders


def _tuning(project: Project, name: str) -> Tuning | None:
    """The settings tried for this contender; None until they include the search that it needs."""
    contender = CONTENDERS[name]
    tuning = project.setups.tunings.get(contender.model)
    if tuning is None:
        return None
    searched_here = tab().jobs.finished(f"search-{name}", project.holdout) is not None
    searched_elsewhere = tuning.covers("automatic") and not contender.fixed
    return tuning if searched_here or searched_elsewhere else None


def _setup(project: Project, name: str) -> Setup | None:
    """The contender with its best settings; None until it has been tuned."""
    contender = CONTENDERS[name]
    if not contender.model.settings:
        return project.setups.resuming(contender.model).current  # with the interactions in use
    if (tuning := _tuning(project, name)) is None:
        return None
    earlier = project.setups.setup_of(contender.model) or Setup(contender.model)
    setup = Setup(contender.model, ticked=earlier.ticked).with_hand_set(contender.fixed)
    return setup.with_best_of(tuning)


def finished(project: Project, name: str) -> Trial | None:
    """The contender's trial; None until it has been tuned and tested."""
    if (setup := _setup(project, name)) is None:
        return None
    assessment = tab().jobs.found(results.assessment_key(project, setup.model))
    newcomers = tab().jobs.found(("newcomers", setup.model))
    if assessment is None or newcomers is None:
        return None
    return Trial(setup.model, _tuning(project, name), assessment, newcomers[0])


def _newcomers(project: Project, model: Model, progress: Progress) -> list[Predictions | None]:
    """In a list, since a job's result of None would mean that there is none yet."""
    return [predict_newcomers(project.sample.study, model, progress=progress)]


def in_use(project: Project) -> tuple[str, Trial]:
    """The model in use, under the name of the contender that it is, if any."""
    jobs, model, assessment = tab().jobs, project.model, results.assessment(project)
    setups = ((name, _setup(project, name)) for name in CONTENDERS)
    name = next((name for name, setup in setups if setup and setup.model == model), _CURRENT)
    key = results.assessment_key(project, model)
    jobs.get(f"test-{name}", key, lambda _: assessment).result()  # outlasts a switch
    work, doing = partial(_newcomers, project, model), "Predicting people who were left out…"
    (newcomers,) = compute(jobs, f"newcomers-{name}", ("newcomers", model), doing, work)
    tuning = _tuning(project, name) if name in CONTENDERS else None
    return name, Trial(model, tuning, assessment, newcomers)


def _cancel(names: Iterable[str]) -> None:
    for name in names:
        for slot in (f"search-{name}", f"test-{name}", f"newcomers-{name}"):
            tab().jobs.cancel_unfinished(slot)


def choose(names: list[str]) -> None:
    """Compare with these models, and stop work on any others."""
    _cancel(set(tab().project.compared) - set(names))
    tab().decide("the choice of models to compare", lambda project: project.with_compared(names))


def _try_out(project: Project, name: str, doing: str, cancel: Callable[[], None]) -> None:
    contender, jobs = CONTENDERS[name], tab().jobs
    study, holdout = project.sample.study, project.holdout
    results.prepare(contender.model)
    if _setup(project, name) is None:
        search = partial(tune, study, contender.model, grid=contender.grid, holdout=holdout)
        tuning = wait_for(
            jobs, f"search-{name}", holdout, doing, lambda p: search(progress=p), cancel
        )
        project = results.remember(project, tuning)
    if (setup := _setup(project, name)) and finished(project, name) is None:
        test = partial(assess, study, setup.model, holdout)
        key = results.assessment_key(project, setup.model)
        if jobs.found(key) is None:
            wait_for(jobs, f"test-{name}", key, doing, lambda p: test(progress=p), cancel)
        work = partial(_newcomers, project, setup.model)
        wait_for(jobs, f"newcomers-{name}", ("newcomers", setup.model), doing, work, cancel)


def run(project: Project) -> None:
    """Try out the chosen models that have no result yet. Cancelling keeps those that do."""

    def cancel() -> None:
        _cancel(missing)
        jobs.stop("trials", wanted)

    missing = [name for name in project.compared if finished(project, name) is None]
    jobs, wanted = tab().jobs, (project.compared, project.holdout)
    if missing and jobs.stopped.get("trials") == wanted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Cancelled before: {', '.join(CONTENDERS[name].title for name in missing)}.")
            st.button("Go on", on_click=jobs.stopped.clear)
        return
    for place, name in enumerate(missing, 1):
        title, left = CONTENDERS[name].title, len(missing) - place
        doing = f"Testing: {title}, with {left} more to go…" if left else f"Testing: {title}…"
        try:
            _try_out(tab().project, name, doing, cancel)
        except ConjointError as error:
            st.warning(widgets.literal(f"{title} is left out. {error}"))


def adopt(name: str, before: str) -> None:
    """Use this contender. The model that was in use `before` stays in the comparison."""

    def switched(project: Project) -> Project:
        if before in CONTENDERS and before not in project.compared:
            project = project.with_compared([before, *project.compared])
        setup = _setup(project, name)
        return project.using(setup) if setup else project

    tab().decide("the change of model", switched)
    if "trials" in tab().jobs.stopped:
        tab().jobs.stop("trials", (tab().project.compared, tab().project.holdout))
