"""Plausible buyers: partworths that the respondents might really have, given their answers.

A fit shrinks each person towards the average, so its people are more alike than real ones. Their
shares then understate how much similar products take from each other. Buyers put the lost
differences back. There are several for each respondent.
"""

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.data.study import Study
from conjoint_core.models.coding import Coding, as_coefficients, as_partworths
from conjoint_core.models.fits import AdditiveFit, Fit
from conjoint_core.models.mixed_logit.population import Population, population_of
from conjoint_core.progress import Progress, silent
from conjoint_core.results.orders import in_order
from conjoint_core.results.partworths import Partworths


def buyers_of(fit: Fit, progress: Progress = silent) -> Partworths | None:
    """On the logit scale: every respondent's first buyer, then everyone's second, and so on.

    None if the study has too many levels for the mixed logit.
    """
    if isinstance(fit, AdditiveFit) and fit.draws is not None:
        return as_buyers(fit.coding, fit.study, fit.draws)
    partworths = fit.free_partworths
    population = population_of(fit.study, partworths.interaction_names, None, progress)
    if population is None:
        return None
    centres = _centres(as_coefficients(population.coding, partworths), population)
    # The fit and the mixed logit err in different ways, so the middle is nearer the truth.
    centres[population.people] = (centres[population.people] + population.means) / 2
    return as_buyers(population.coding, fit.study, centres + surprises(population))


def as_buyers(coding: Coding, study: Study, draws: Floats) -> Partworths:
    """From (draws, respondents, coded columns)."""
    coefficients = draws.reshape(-1, coding.width).astype(np.float64)
    return in_order(as_partworths(coding, study.repeated(len(draws)), coefficients))


def surprises(population: Population) -> Floats:
    """(draws, respondents, columns): how far true tastes may lie from what the answers suggest.

    Someone outside the mixed logit's sample borrows those of someone in it.
    """
    everyone, sample = len(population.shifts), len(population.people)
    lenders = np.arange(everyone) % sample
    lenders[population.people] = np.arange(sample)
    surprise = population.draws - population.means
    return (surprise - surprise.mean(axis=(0, 1)))[:, lenders]


def _centres(coefficients: Floats, population: Population) -> Floats:
    """A fit's coefficients on the logit scale, as far apart as the mixed logit's means are.

    Each person's are the average, plus what their segments add, plus their own deviation. The
    average and the deviations get the lengths that the mixed logit's have.
    """
    people, shifts, gram = population.people, population.shifts, population.gram

    def product(first: Floats, second: Floats) -> float:
        return float(np.vdot(first @ gram, second))

    def ratio(theirs: Floats, ours: Floats) -> float:
        square = product(ours, ours)
        return float(np.sqrt(product(theirs, theirs) / square)) if square > 1e-18 else 0.0

    average = coefficients[people].mean(axis=0)
    deviations = coefficients - average
    if shifts.any():
        deviations -= shifts * product(deviations, shifts) / product(shifts, shifts)
    their_average = population.means.mean(axis=0)
    their_deviations = population.means - their_average - shifts[people]
    return (
        ratio(their_average, average) * average
        + shifts
        + ratio(their_deviations, deviations[people]) * deviations
    )
