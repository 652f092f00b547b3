"""Reading small studies from text, and comparing studies."""

import io

import numpy as np
import pandas as pd
import pytest

from conjoint_core import LinearSVM, read_study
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


SMALL = """respondent,task,alternative,chosen,brand,price
007,1,1,0,None,$999
007,1,2,1,NA,"$1,299"
007,2,1,1,Zed,$49.50
007,2,2,0,None,"$1,299"
007,2,3,0,NA,$999
7,1,1,1,Zed,$999
7,1,2,0,NA,$49.50
"""


def assert_same_study(found, study):
    counts = ("respondents", "tasks", "choices", "none")
    assert [found.summary()[key] for key in counts] == [study.summary()[key] for key in counts]
    model = LinearSVM(C=1, theta=4)
    ours, theirs = model.fit(found), model.fit(study)
    assert ours.objective == pytest.approx(theirs.objective, rel=1e-9)
    pd.testing.assert_frame_equal(ours.partworths, theirs.partworths, check_like=True, atol=1e-5)
