"""The controls that choose the model, its options, its settings and its interactions."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import streamlit as st

from conjoint_core import AdaptiveSVM, InputError, KernelSVM, LinearSVM
from conjoint_core.models import MODELS, model_name
from conjoint_core.models.base import Model
from conjoint_core.models.settings import Option, Setting, spell
from conjoint_core.project import Project
from conjoint_core.wording import interactions_sentence
from pages.session.tab import tab
from pages.ui import widgets
from pages.ui.binding import bound
from pages.ui.slider import live_slider

# The menu has the default SVM once. A switch beside it gives each of its other forms.
_FORMS: dict[type[Model], tuple[str, str]] = {
    LinearSVM: (
        "The paper's exact form",
        "As López, Maldonado and Montoya (2017) state it: an equal pull on all tastes, and no use "
        "of segments or interactions.",
    ),
    KernelSVM: (
        "Gaussian kernel",
        "The paper's kernel form, with a slider for σ. Any levels may then interact.",
    ),
}


def use(kind: type[Model]) -> None:
    tab().decide("the change of model", lambda project: project.with_model(kind))


def _switch_form(kind: type[Model], is_on: bool) -> None:
    use(kind if is_on else AdaptiveSVM)


def _set_option(option: Option, value: object) -> None:
    decision = f"the change to “{option.label}”"
    tab().decide(decision, lambda project: project.with_options({option.name: value}))


def _spell_option(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value).capitalize()


def _show_option(option: Option, value: object) -> None:
    widget: Callable[..., object] = partial(st.number_input, min_value=0, max_value=10**9)
    more: dict[str, Any] = {"key": f"option-{option.name}", "help": option.advice, "width": 140}
    if option.choices:
        widget = partial(st.selectbox, format_func=_spell_option)
        more["options"] = list(dict.fromkeys([*option.choices, value]))
    bound(widget, option.label, value, partial(_set_option, option), **more)


def model_menu(model: Model) -> None:
    is_svm = type(model) in (AdaptiveSVM, *_FORMS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.selectbox,
            "Model",
            model_name(AdaptiveSVM() if is_svm else model),
            lambda name: use(MODELS[name]),
            key="model",
            options=[name for name, kind in MODELS.items() if kind not in _FORMS],
            format_func=lambda name: MODELS[name].label,
            width=280,
        )
        if is_svm:
            for kind, (label, advice) in _FORMS.items():
                switch = partial(_switch_form, kind)
                bound(st.toggle, label, type(model) is kind, switch, key=label, help=advice)
        for option in model.options:
            _show_option(option, getattr(model, option.name))
        st.caption(model.purpose)


def set_setting(setting: Setting, value: float, gesture: str | None = None) -> None:
    def change(project: Project) -> Project:
        is_its_own = setting.name in project.model.parameters  # a late move may be another's
        return project.with_hand_set({setting.name: value}) if is_its_own else project

    tab().decide(f"moving {setting.symbol}", change, gesture)


def slider(model: Model, setting: Setting) -> None:
    value = model.parameters[setting.name]
    live_slider(
        f"{setting.symbol}: {setting.meaning}",
        value,
        partial(set_setting, setting),
        key=f"setting-{setting.name}",
        options=sorted({value, *setting.span, *setting.extremes}),
        format_func=spell,
    )


def sliders(model: Model) -> None:
    for setting in model.sliders:
        slider(model, setting)
        st.caption(setting.advice)


def _tick(pairs: list[tuple[str, str]] | None) -> None:
    try:
        tab().decide("the choice of interactions", lambda now: now.with_interactions(pairs))
    except InputError as error:
        st.toast(widgets.literal(error))


def interactions(project: Project) -> None:
    """A sentence on the interactions in use, and a way to choose others."""
    setup, model = project.setups.current, project.model
    names = [attribute.name for attribute in project.study.attributes]
    if not model.takes_interactions or len(names) < 2:
        return
    if model.pairs:
        st.markdown(widgets.literal(interactions_sentence(model.pairs)))
    elif setup.finds_interactions and setup.tuned:
        st.caption("The tests found no pair of attributes that clearly interact.")
    else:
        st.caption("The model includes no interactions.")
    pairs = {f"{first} × {second}": (first, second) for first, second in combinations(names, 2)}
    with st.expander("Choose the interactions yourself"):
        bound(
            st.multiselect,
            "Interactions",
            [label for label, pair in pairs.items() if pair in model.pairs],
            lambda labels: _tick([pairs[label] for label in labels]),
            key="interactions",
            options=list(pairs),
            wrap=True,
            placeholder="None: every level is worth the same in any product",
            help="Pick a pair if one attribute's effect should depend on the other, as when brands "
            "differ in how much their price matters. Amounts take part as a straight line.",
        )
        if setup.ticked is not None and model.untuned.leaves_interactions_open:
            st.button("Let the tests choose again", on_click=_tick, args=(None,))
