"""Making and comparing projects."""

from dataclasses import fields

import numpy as np
import pandas as pd

from conjoint_core.project import Project, open_project, to_bytes
from conjoint_core.project.reading import ChoiceReading
from conjoint_core.reading.files import Upload
from conjoint_core.reading.options import Options
from conjoint_core.resources import ROOT

VERSION_1 = ROOT / "tests" / "data" / "simulated_version_1.conjoint"
VERSION_2 = ROOT / "tests" / "data" / "simulated_version_2.conjoint"  # never regenerated


def as_file(table, name="simulated.csv"):
    return table if isinstance(table, Upload) else Upload(name, table.to_csv(index=False).encode())


def started(sources, kind=ChoiceReading, **options):
    sources = sources if type(sources) is list else [sources]
    uploads = [as_file(each, f"simulated{place or ''}.csv") for place, each in enumerate(sources)]
    return Project().with_reading(kind.of(uploads, Options(**options)))


def amended(project, **changes):
    return project.with_reading(project.choices.amended(**changes))


def excluding(project, reason, ids, cut=None):
    return project.with_exclusions(project.exclusions.with_reason(reason, ids, cut))


def tuned(project):
    """With any search done."""
    if project.setups.current.search is None:
        return project
    return project.having_searched(project.run_search(), project)


def saved(project):
    return Upload("project.conjoint", to_bytes(project))


def reopened(project):
    return open_project(saved(project))


def assert_identical(found, expected):
    """Of two studies, or two sets of ratings."""
    for name in (each.name for each in fields(expected)):
        ours, theirs = getattr(found, name), getattr(expected, name)
        if isinstance(theirs, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_dtype=name != "left_out")
        elif isinstance(theirs, np.ndarray | pd.Index):
            np.testing.assert_array_equal(ours, theirs)
        elif name in ("fixed", "study") and theirs:
            assert_identical(ours, theirs)
        else:
            assert ours == theirs


def assert_same_work(found, expected):
    """Everything that an analyst can see of a project's decisions."""
    assert (found.name, found.rating_path) == (expected.name, expected.rating_path)
    assert (found.choices is None, found.ratings is None) == (
        not expected.choices,
        not expected.ratings,
    )
    if expected.ratings:
        assert_identical(found.ratings.result, expected.ratings.result)
        ratings = expected.ratings.result
        assert found.rating_work.plan(ratings) == expected.rating_work.plan(ratings)
        assert found.rating_work.clusters == expected.rating_work.clusters
    if expected.choices:
        assert_identical(found.study, expected.study)
        pd.testing.assert_frame_equal(found.exclusion_table(), expected.exclusion_table())
        assert found.setups.used == expected.setups.used
        for name in ("holdout", "orders", "plan", "clusters", "compared"):
            assert getattr(found, name) == getattr(expected, name)
