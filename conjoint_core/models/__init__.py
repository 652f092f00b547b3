"""The models that an analyst can choose, by the name that `--model` takes."""

from conjoint_core.models.base import Model
from conjoint_core.models.linear_svm import LinearSVM

MODELS: dict[str, type[Model]] = {"svm": LinearSVM}
