import io

import numpy as np
import pandas as pd

from conjoint_core import read_study
from conjoint_core.reading.files import Upload


def from_text(text, encoding="utf-8", **options):
    return read_study(Upload("survey.csv", text.encode(encoding)), **options)


def frame_of(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def assert_same_choices(found, expected):
    np.testing.assert_array_equal(found.codes, expected.codes)
    np.testing.assert_array_equal(found.is_none, expected.is_none)
    np.testing.assert_array_equal(found.task_starts, expected.task_starts)
    np.testing.assert_array_equal(found.chosen, expected.chosen)
    np.testing.assert_array_equal(found.respondent_starts, expected.respondent_starts)
