"""Compiling the solvers before they are needed. All tabs share the result."""

import functools
import threading

from conjoint_core import AdaptiveSVM, ordinal_path, read_ratings, read_study
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.models.base import Model
from conjoint_core.ordinal.model import SVOR
from conjoint_core.rating_simulation import snack_ratings
from conjoint_core.simulation import streaming_study

PREPARED: set[type] = set()


def prepare(kind: type[Model]) -> None:
    """Fit a toy study, so that the model's code is compiled or loaded."""
    toy, model = read_study(streaming_study(respondents=24).table), kind()
    fit = model.refitter(toy).without(toy.task_numbers == 0).fit(model)
    Predictions(toy, fit.utilities(toy)).hit_rate()
    PREPARED.add(kind)


def prepare_paths() -> None:
    """The same for the engine of ordinal paths."""
    ordinal_path(read_ratings(snack_ratings(respondents=2, profiles=6).table)).at(1.0)
    PREPARED.add(SVOR)


@functools.cache
def compile_in_background() -> None:
    """Have the first model ready by the time a file arrives."""
    threading.Thread(target=prepare, args=(AdaptiveSVM,), name="compile", daemon=True).start()
