"""Checking a design, and simulating answers to it, before anyone has answered."""

from dataclasses import fields, replace

import numpy as np

from conjoint_core import PooledLogit, design_problems, read_study
from conjoint_core.data.design import Design
from conjoint_core.models.coding import coding_of, score
from conjoint_core.simulation import answer, camera_study


def blank_design():
    study = read_study(camera_study(respondents=300).table)
    return Design(**{each.name: getattr(study, each.name) for each in fields(Design)})


def test_a_design_is_checked_without_answers():
    design = blank_design()
    assert design_problems(design) == []
    twins = replace(design, codes=design.codes[:, [0, 0, 2, 3, 4]])
    assert "confounded" in design_problems(twins)[0]


def test_simulated_answers_give_back_their_partworths():
    design, truth = blank_design(), np.tile([1.0, 0.3, -0.3, -1.0], 5)
    utilities = score(coding_of(design), design, np.tile(truth, (300, 1)))
    study = answer(design, utilities, np.random.default_rng(0))
    np.testing.assert_allclose(PooledLogit().fit(study).coefficients[0], truth, atol=0.1)
