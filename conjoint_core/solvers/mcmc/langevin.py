"""The moves of one chain of the mixed logit, compiled. `mcmc` states the model and runs them.

Respondents sit side by side in the last axis of every array, `SINGLES` to a block.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjoint_core.arrays import Floats, Integers
from conjoint_core.solvers.compiled.compiling import compiled, inlined
from conjoint_core.solvers.compiled.lanes import SINGLES, exp, full, load, store

Singles = NDArray[np.float32]

_MEAN_PRECISION = 0.01  # of the population mean's prior, in respondents
VARIANCE_PRIOR = 2.0  # the shape and the rate of the gamma prior on a group's variance
_ACCEPTANCE = 0.85  # a rejection reverses the momentum, so they should be rare
_RESCALE_EVERY, _RESCALE_ACCEPTANCE = 2, 0.44
_TASKS_A_LOGARITHM = 8  # their odds, each under e⁶⁵, multiply within a float64


class Design(NamedTuple):
    """The tasks of all blocks. Missing tasks and alternatives are zeros."""

    differences: Singles  # (tasks, other alternatives, columns, lanes)
    present: Singles  # (tasks, other alternatives, lanes) 1 or 0
    starts: Integers  # (blocks + 1,) into the tasks
    occupied: Singles  # (blocks, lanes) 1 for a respondent, 0 for a spare lane
    skews: Singles  # (columns,)


class Walkers(NamedTuple):
    """Where one chain's respondents are, and how they move."""

    weights: Singles  # (blocks, columns, lanes)
    slopes: Singles  # as weights: the gradient of the log-likelihood
    fits: Floats  # (blocks, lanes) the log-likelihood
    roots: Singles  # (blocks, columns, columns, lanes) R, lower triangular, its diagonal inverted
    lengths: Singles  # (blocks, lanes) a step is length·R⁻ᵀ·momentum
    totals: Singles  # as weights: the running sum of their tastes
    spare: Singles  # scratch, as weights
    spare_fits: Floats  # scratch, as fits
    products: Singles  # (columns + 1, columns, lanes) zeros between iterations
    scratch: Singles  # (9, the most columns or alternatives, lanes)
    sums: Floats  # (2, lanes) scratch


class Population(NamedTuple):
    """One chain's distribution of tastes."""

    people: int
    freedom: float  # ν of the prior
    groups: Integers  # (columns,) those that share a variance; empty if the variances are fixed
    typical: Floats  # (columns,) the prior's variances: its scale is ν times their diagonal
    mean: Singles
    precision: Singles  # Σ⁻¹
    stretch: Floats  # (1,) the spread of the logarithm of a proposed common factor
    moments: Floats  # (columns + 1, columns) scratch


class Noise(NamedTuple):
    """The random numbers of a few iterations. They are used up in place."""

    momenta: Singles  # (refreshments, as weights) normal
    allowances: Singles  # (refreshments, as fits) exponential
    pace: float  # a factor on every step length, so that no path keeps returning to its start
    bartlett: Floats  # (iterations, columns, columns) the lower factor of a standard Wishart draw
    shifts: Floats  # (iterations, columns, 1) normal
    stretches: Floats  # (iterations,) normal
    stretch_allowances: Floats  # (iterations,) exponential
    gammas: Floats  # (iterations, groups) standard gamma


def skewed(w: Any, skew: Any) -> tuple[Any, Any]:
    """The tastes that weights stand for, and their derivatives. It takes arrays or lanes."""
    root = np.sqrt(w * w + 1.0)
    return w + skew * root, 1.0 + skew * w / root


_skewed = inlined(skewed)


@inlined
def _taste(w: Singles, skew: float) -> tuple[Any, Any]:
    return _skewed(load(w), skew) if skew else (load(w), full(w, 1.0))


@inlined
def _evaluate(design: Design, walkers: Walkers, block: int, w: Singles, slope: Singles) -> None:
    """Put the log-likelihood's gradient at w in `slope`, and its value in sums[0]."""
    _, others, columns, _ = design.differences.shape
    odds, tastes, gains = walkers.scratch[4], walkers.scratch[7], walkers.scratch[8]
    sums = walkers.sums
    for j in range(columns):
        taste, gain = _taste(w[j], design.skews[j])
        store(tastes[j], taste)
        store(gains[j], gain)
        store(slope[j], full(w, 0.0))
    sums[0, :], sums[1, :] = 0.0, 1.0
    last = design.starts[block + 1] - 1
    for task in range(design.starts[block], last + 1):
        rows, mass = design.differences[task], full(w, 1.0)
        for k in range(others):
            loss = full(w, 0.0)
            for j in range(columns):
                loss -= load(rows[k, j]) * load(tastes[j])
            weight = exp(loss) * load(design.present[task, k])
            store(odds[k], weight)
            mass += weight
        store(odds[others], mass)
        share = 1.0 / mass
        for k in range(others):
            chance = share * load(odds[k])
            for j in range(columns):
                store(slope[j], load(slope[j]) + chance * load(rows[k, j]))
        for lane in range(SINGLES):
            sums[1, lane] *= odds[others, lane]
        if (last - task) % _TASKS_A_LOGARITHM == 0:
            for lane in range(SINGLES):
                sums[0, lane] -= math.log(sums[1, lane])
                sums[1, lane] = 1.0
    for j in range(columns):
        store(slope[j], load(slope[j]) * load(gains[j]))


@inlined
def _kick(
    population: Population, w: Singles, slope: Singles, root: Singles, half: Any, scratch: Singles
) -> Any:
    """Add half·R⁻¹·(the log-posterior's gradient) to the momentum; return −2 ln prior."""
    mean, precision = population.mean, population.precision
    centred, solved, momentum, square = scratch[0], scratch[1], scratch[6], full(w, 0.0)
    for j in range(len(mean)):
        store(centred[j], load(w[j]) - mean[j])
    for j in range(len(mean)):
        pull = full(w, 0.0)
        for k in range(len(mean)):
            pull += precision[j, k] * load(centred[k])
        square += pull * load(centred[j])
        rest = load(slope[j]) - pull
        for k in range(j):
            rest -= load(root[j, k]) * load(solved[k])
        rest *= load(root[j, j])
        store(solved[j], rest)
        store(momentum[j], load(momentum[j]) + half * rest)
    return square


@inlined
def _square(vector: Singles) -> Any:
    total = full(vector, 0.0)
    for row in vector:
        total += load(row) * load(row)
    return total


@inlined
def _step(
    design: Design,
    walkers: Walkers,
    population: Population,
    noise: Noise,
    turn: int,
    block: int,
    adapt: float,
) -> None:
    """Offer everyone in a block one leapfrog step.

    Momenta and allowances are part of the state: an accepted step hands its change in energy to
    the allowance, and a rejected one reverses the momentum. Both keep the posterior invariant.
    """
    scratch, columns = walkers.scratch, len(population.mean)
    trial, trial_slope, notes, momentum = scratch[2], scratch[3], scratch[5], scratch[6, :columns]
    longer, shorter = math.exp(adapt * (1 - _ACCEPTANCE)), math.exp(-adapt * _ACCEPTANCE)
    w, slope, root = walkers.weights[block], walkers.slopes[block], walkers.roots[block]
    before, length = noise.momenta[turn, block], noise.pace * load(walkers.lengths[block])
    for j in range(columns):
        store(momentum[j], load(before[j]))
    energy = _square(before) + _kick(population, w, slope, root, 0.5 * length, scratch)
    for j in range(columns):
        store(trial[j], length * load(momentum[j]))
    for j in range(columns - 1, -1, -1):
        move = load(trial[j]) * load(root[j, j])
        for k in range(j):
            store(trial[k], load(trial[k]) - move * load(root[j, k]))
        store(trial[j], load(w[j]) + move)
    _evaluate(design, walkers, block, trial, trial_slope)
    energy -= _kick(population, trial, trial_slope, root, 0.5 * length, scratch)
    store(notes[0], 0.5 * (energy - _square(momentum)) + load(noise.allowances[turn, block]))

    for lane in range(SINGLES):
        rest = notes[0, lane] + (walkers.sums[0, lane] - walkers.fits[block, lane])
        notes[1, lane] = rest > 0.0
        if rest > 0.0:
            walkers.fits[block, lane] = walkers.sums[0, lane]
            noise.allowances[turn, block, lane] = rest
    taken = load(notes[1])
    left = 1.0 - taken
    change = taken * longer + left * shorter
    store(walkers.lengths[block], change * load(walkers.lengths[block]))
    for j in range(columns):
        store(w[j], taken * load(trial[j]) + left * load(w[j]))
        store(slope[j], taken * load(trial_slope[j]) + left * load(slope[j]))
        store(before[j], taken * load(momentum[j]) - left * load(before[j]))
        taste, _ = _taste(w[j], design.skews[j])
        store(walkers.totals[block, j], load(walkers.totals[block, j]) + taste)


@inlined
def _measure(design: Design, walkers: Walkers, population: Population, block: int) -> None:
    """With z = w − mean, add the lower triangle of z·zᵀ to the products, and then z."""
    columns, z, products = len(population.mean), walkers.scratch[0], walkers.products
    for j in range(columns):
        centred = load(walkers.weights[block, j]) - population.mean[j]
        centred *= load(design.occupied[block])
        store(z[j], centred)
        store(products[columns, j], load(products[columns, j]) + centred)
        for k in range(j + 1):
            store(products[j, k], load(products[j, k]) + load(z[k]) * centred)


@inlined
def _gather(walkers: Walkers, population: Population) -> None:
    """Sum the products' lanes into the moments, and clear them."""
    columns = len(population.mean)
    for j in range(columns + 1):
        for k in range(min(j + 1, columns)):
            lanes, whole = walkers.products[j, k], 0.0
            for i in range(0, SINGLES, 4):
                whole += (lanes[i] + lanes[i + 1]) + (lanes[i + 2] + lanes[i + 3])
            population.moments[j, k] = whole
            store(lanes, full(lanes, 0.0))


@inlined
def _divide(lower: Floats, rows: Floats) -> None:
    """Replace `rows` by lower⁻ᵀ·rows."""
    for j in range(len(rows) - 1, -1, -1):
        inverse = 1.0 / lower[j, j]
        for i in range(rows.shape[1]):
            rows[j, i] *= inverse
        for k in range(j):
            factor = lower[j, k]
            for i in range(rows.shape[1]):
                rows[k, i] -= factor * rows[j, i]


@inlined
def _draw_population(population: Population, bartlett: Floats, shift: Floats) -> None:
    """Draw Σ⁻¹ and the mean from their Wishart and normal posterior, given the moments."""
    mean, root, drift = population.mean, population.moments, population.moments[-1]
    mass = population.people + _MEAN_PRECISION
    for j in range(len(mean)):
        prior = population.freedom * population.typical[j]
        drift[j] = (drift[j] - _MEAN_PRECISION * mean[j]) / mass
        for k in range(j + 1):  # Cholesky's factor of the posterior scatter
            rest = root[j, k] + _MEAN_PRECISION * mean[j] * mean[k] - mass * drift[j] * drift[k]
            for i in range(k):
                rest -= root[j, i] * root[k, i]
            root[j, k] = math.sqrt(rest + prior) if j == k else rest / root[k, k]
    _divide(bartlett, shift)
    _divide(root, bartlett)
    for j in range(len(mean)):
        spread = 0.0
        for k in range(j + 1):
            spread += root[j, k] * shift[k, 0]
            product = 0.0
            for i in range(len(mean)):
                product += bartlett[j, i] * bartlett[k, i]
            population.precision[j, k] = population.precision[k, j] = product
        mean[j] += drift[j] + spread / math.sqrt(mass)


@inlined
def _draw_variances(population: Population, gammas: Floats) -> None:
    """Draw each group's variance from its gamma posterior, given Σ⁻¹."""
    groups = population.groups
    for group in range(len(gammas)):
        rate = VARIANCE_PRIOR
        for j in range(len(groups)):
            if groups[j] == group:
                rate += population.freedom * population.precision[j, j] / 2
        gammas[group] /= rate
    for j in range(len(groups)):
        population.typical[j] = gammas[groups[j]]


@inlined
def _try_factor(design: Design, walkers: Walkers, block: int, factor: float) -> None:
    """Put a block's slopes and fits under weights times `factor` in the spare ones."""
    trial = walkers.scratch[2]
    for j in range(len(design.skews)):
        store(trial[j], factor * load(walkers.weights[block, j]))
    _evaluate(design, walkers, block, trial, walkers.spare[block])
    for lane in range(SINGLES):
        walkers.spare_fits[block, lane] = walkers.sums[0, lane]


@inlined
def _rescale(
    design: Design, walkers: Walkers, population: Population, factor: float, allowance: float
) -> bool:
    """Offer to multiply all weights, their mean and Σ^½ by the `factor` that was tried."""
    weights, columns = walkers.weights, len(population.mean)
    for j in range(columns):  # the prior's change, Jacobian included
        stiffer = population.typical[j] * population.precision[j, j] * (1 / (factor * factor) - 1)
        allowance -= population.freedom * (math.log(factor) + stiffer / 2)
    for block in range(len(weights)):
        for lane in range(SINGLES):
            allowance += walkers.spare_fits[block, lane] - walkers.fits[block, lane]
    if not allowance > 0.0:
        return False
    for block in range(len(weights)):
        for j in range(columns):
            scaled = factor * load(weights[block, j])
            store(weights[block, j], scaled * load(design.occupied[block]))
            store(walkers.slopes[block, j], load(walkers.spare[block, j]))
        for lane in range(SINGLES):
            walkers.fits[block, lane] = walkers.spare_fits[block, lane]
    for j in range(columns):
        population.mean[j] *= factor
        for k in range(columns):
            population.precision[j, k] /= factor * factor
    return True


@compiled
def iterate(
    design: Design, walkers: Walkers, population: Population, noise: Noise, adapt: float
) -> None:
    """Make as many iterations as there is noise for. Step lengths change at the rate `adapt`."""
    for number in range(len(noise.bartlett)):
        turn = number * len(noise.momenta) // len(noise.bartlett)
        rescales = number % _RESCALE_EVERY == 0
        factor = math.exp(population.stretch[0] * noise.stretches[number])
        for block in range(len(walkers.weights)):  # one visit, since memory is slower than sums
            _step(design, walkers, population, noise, turn, block, adapt)
            _measure(design, walkers, population, block)
            if rescales:
                _try_factor(design, walkers, block, factor)
        _gather(walkers, population)
        _draw_population(population, noise.bartlett[number], noise.shifts[number])
        _draw_variances(population, noise.gammas[number])
        if rescales:
            taken = _rescale(design, walkers, population, factor, noise.stretch_allowances[number])
            population.stretch[0] *= math.exp(adapt * (taken - _RESCALE_ACCEPTANCE))
