"""Estimates whose shares can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from conjoint_core import read_study
from conjoint_core.evaluation.analysis import Estimate
from conjoint_core.models.coding import coding_of
from conjoint_core.models.fits import AdditiveFit


def by_hand(*people, weights=None):
    """Each person's partworths of Acme, Bolt, $10, $20, $40 and None."""
    rows = [("Acme", "$10"), ("Bolt", "$20"), ("Bolt", "$40"), ("", "")]
    table = pd.DataFrame(
        [
            (p, 1, int(k == 0), int(k == 3), *r)
            for p in range(len(people))
            for k, r in enumerate(rows)
        ],
        columns=["respondent", "task", "chosen", "none", "brand", "price"],
    )
    study = replace(read_study(table), weights=None if weights is None else np.array(weights))
    return Estimate(
        AdditiveFit(study, None, None, coding_of(study), np.array(people, float)), 1.0, None
    )
