import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from conjoint_core import read_study
from conjoint_core.reading.files import Upload
from tests.support.browser import go_to, pick, unfold


def from_text(text, encoding="utf-8", **options):
    return read_study(Upload("survey.csv", text.encode(encoding)), **options)


def frame_of(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def coded(study):
    """The coded rows, worked out from the definition."""
    columns = []
    for attribute, codes in zip(study.attributes, study.codes.T, strict=True):
        shown = codes >= 0
        if attribute.linear:
            amounts = np.array(attribute.values)[codes]
            block = ((amounts - amounts[shown].mean()) / amounts[shown].std())[:, None]
        else:
            block = np.eye(len(attribute.levels))[codes] - 1 / len(attribute.levels)
        columns.append(block * shown[:, None])
    return np.column_stack([*columns, *[study.is_none] * study.has_none])


def comparisons(study):
    """The matrix that turns rows into chosen minus other, and each comparison's respondent."""
    winners = np.repeat(study.chosen_rows, study.task_sizes)
    others = winners != np.arange(len(winners))
    rows = np.eye(len(winners))
    owners = np.repeat(study.task_respondents, study.task_sizes)
    return (rows[winners] - rows)[others], owners[others]


def extreme_thresholds(samples, scores):
    """The smallest and largest optimal b for these scores, from order statistics."""
    knots, count = scores[samples.points] - samples.signs, samples.n_thresholds
    ends = np.full((2, count, count), np.inf)
    for a in range(count):
        for e in range(a, count):
            pooled = (a <= samples.thresholds) & (samples.thresholds <= e)
            order = np.argsort(knots[pooled])
            below = samples.weights[pooled & (samples.signs < 0)].sum()
            totals = np.cumsum(samples.weights[pooled][order])
            places = [np.searchsorted(totals, below, side) for side in ("left", "right")]
            ends[:, a, e] = knots[pooled][order][places]
    return np.transpose([ends[:, : j + 1, j:].min(axis=2).max(axis=1) for j in range(count)])


def assert_same_choices(found, expected):
    np.testing.assert_array_equal(found.codes, expected.codes)
    np.testing.assert_array_equal(found.is_none, expected.is_none)
    np.testing.assert_array_equal(found.task_starts, expected.task_starts)
    np.testing.assert_array_equal(found.chosen, expected.chosen)
    np.testing.assert_array_equal(found.respondent_starts, expected.respondent_starts)


def send(page, table, name="survey.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").set_input_files(file)


def load(page, server, table):
    """Upload a table in the browser, and wait for its tuning."""
    page.goto(server)
    send(page, table)
    expect(page.get_by_text("Tuned and ready")).to_be_visible()


def start_the_full_grid(page):
    go_to(page, "Fit")
    unfold(page, "Tune in another way")
    pick(page, "Search", "The paper's full grid")
    page.get_by_role("button", name="Tune", exact=True).click()
