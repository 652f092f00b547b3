"""The moves of a chain, compiled. `chain` explains them, and `state` their arrays.

`load` reads one number for each lane, `store` writes them, and `full` repeats a constant.
"""

import math
from typing import Any

import numpy as np

from conjoint_core.arrays import Floats
from conjoint_core.solvers.compiled.compiling import compiled, inlined
from conjoint_core.solvers.compiled.lanes import SINGLES, exp, full, load, store
from conjoint_core.solvers.mcmc.prior import MEAN_PRECISION, VARIANCE_SHAPE
from conjoint_core.solvers.mcmc.state import Choices, Noise, Population, Scratch, Singles, Walkers

_ACCEPTANCE = 0.85  # a rejection reverses the momentum, so they should be rare
_RESCALE_EVERY, _RESCALE_ACCEPTANCE = 2, 0.44
_TASKS_A_LOGARITHM = 8  # their odds, each under e⁶⁵, multiply within a float64


def skewed(w: Any, skew: Any) -> tuple[Any, Any]:
    """The tastes that coefficients stand for, and their derivatives. It takes arrays or lanes."""
    root = np.sqrt(w * w + 1.0)
    return w + skew * root, 1.0 + skew * w / root


_skewed = inlined(skewed)


@inlined
def _taste(w: Singles, shift: Singles, skew: float) -> tuple[Any, Any]:
    shifted = load(w) + load(shift)
    return _skewed(shifted, skew) if skew else (shifted, full(w, 1.0))


@inlined
def _evaluate(
    choices: Choices, walkers: Walkers, scratch: Scratch, block: int, w: Singles, gradient: Singles
) -> None:
    """Put a block's log-likelihood at w in the scratch, and its gradient in `gradient`."""
    _, others, columns, _ = choices.differences.shape
    odds, tastes, gains = scratch.odds, scratch.tastes, scratch.gains
    for j in range(columns):
        taste, gain = _taste(w[j], walkers.shifts[block, j], choices.skews[j])
        store(tastes[j], taste)
        store(gains[j], gain)
        store(gradient[j], full(w, 0.0))
    scratch.log_likelihood[:] = 0.0
    scratch.odds_product[:] = 1.0
    last = choices.starts[block + 1] - 1
    for task in range(choices.starts[block], last + 1):
        rows, total = choices.differences[task], full(w, 1.0)
        for k in range(others):
            loss = full(w, 0.0)
            for j in range(columns):
                loss -= load(rows[k, j]) * load(tastes[j])
            against = exp(loss) * load(choices.present[task, k])
            store(odds[k], against)
            total += against
        store(odds[others], total)
        chance_of_chosen = 1.0 / total
        for k in range(others):
            chance = chance_of_chosen * load(odds[k])
            for j in range(columns):
                store(gradient[j], load(gradient[j]) + chance * load(rows[k, j]))
        for lane in range(SINGLES):
            scratch.odds_product[lane] *= odds[others, lane]
        if (last - task) % _TASKS_A_LOGARITHM == 0:  # a logarithm is slow, so tasks share one
            for lane in range(SINGLES):
                scratch.log_likelihood[lane] -= math.log(scratch.odds_product[lane])
                scratch.odds_product[lane] = 1.0
    for j in range(columns):
        store(gradient[j], load(gradient[j]) * load(gains[j]))


@inlined
def _kick(
    population: Population,
    scratch: Scratch,
    w: Singles,
    gradient: Singles,
    root: Singles,
    half: Any,
) -> Any:
    """Add half·R⁻¹·(the log-posterior's gradient) to the momentum; return −2 ln prior."""
    mean, precision = population.mean, population.precision
    centred, solved, momentum = scratch.centred, scratch.solved, scratch.momentum
    square = full(w, 0.0)
    for j in range(len(mean)):
        store(centred[j], load(w[j]) - mean[j])
    for j in range(len(mean)):
        pull = full(w, 0.0)
        for k in range(len(mean)):
            pull += precision[j, k] * load(centred[k])
        square += pull * load(centred[j])
        rest = load(gradient[j]) - pull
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
    choices: Choices,
    walkers: Walkers,
    scratch: Scratch,
    population: Population,
    noise: Noise,
    refreshment: int,
    block: int,
    adapt: float,
) -> None:
    """Offer everyone in a block one leapfrog step.

    Momenta and allowances are part of the state: an accepted step hands its change in energy to
    the allowance, and a rejected one reverses the momentum. Both keep the posterior invariant.
    """
    columns = len(population.mean)
    trial, trial_gradient, momentum = scratch.trial, scratch.trial_gradient, scratch.momentum
    w, gradient, root = walkers.coefficients[block], walkers.gradients[block], walkers.roots[block]
    old_momentum = noise.momenta[refreshment, block]
    allowances = noise.allowances[refreshment, block]
    length = noise.pace * load(walkers.step_lengths[block])

    for j in range(columns):
        store(momentum[j], load(old_momentum[j]))
    energy = _square(old_momentum) + _kick(population, scratch, w, gradient, root, 0.5 * length)
    for j in range(columns):
        store(trial[j], length * load(momentum[j]))
    for j in range(columns - 1, -1, -1):  # trial = w + R⁻ᵀ·trial
        move = load(trial[j]) * load(root[j, j])
        for k in range(j):
            store(trial[k], load(trial[k]) - move * load(root[j, k]))
        store(trial[j], load(w[j]) + move)
    _evaluate(choices, walkers, scratch, block, trial, trial_gradient)
    energy -= _kick(population, scratch, trial, trial_gradient, root, 0.5 * length)
    store(scratch.allowance, 0.5 * (energy - _square(momentum)) + load(allowances))

    for lane in range(SINGLES):
        gain = scratch.log_likelihood[lane] - walkers.log_likelihoods[block, lane]
        rest = scratch.allowance[lane] + gain
        scratch.accepted[lane] = 0.0
        if rest > 0.0:
            scratch.accepted[lane] = 1.0
            walkers.log_likelihoods[block, lane] = scratch.log_likelihood[lane]
            allowances[lane] = rest
    # Lanes cannot branch, so each takes its new or its old values by a factor of 1 or 0.
    accepted = load(scratch.accepted)
    rejected = 1.0 - accepted
    longer, shorter = math.exp(adapt * (1 - _ACCEPTANCE)), math.exp(-adapt * _ACCEPTANCE)
    change = accepted * longer + rejected * shorter
    store(walkers.step_lengths[block], change * load(walkers.step_lengths[block]))
    for j in range(columns):
        store(w[j], accepted * load(trial[j]) + rejected * load(w[j]))
        store(gradient[j], accepted * load(trial_gradient[j]) + rejected * load(gradient[j]))
        store(old_momentum[j], accepted * load(momentum[j]) - rejected * load(old_momentum[j]))
        taste, _ = _taste(w[j], walkers.shifts[block, j], choices.skews[j])
        store(walkers.taste_totals[block, j], load(walkers.taste_totals[block, j]) + taste)


@inlined
def _add_moments(
    choices: Choices, walkers: Walkers, scratch: Scratch, population: Population, block: int
) -> None:
    """With z = w − m, add the lower triangle of z·zᵀ to the products, and z to their last row."""
    columns, z, products = len(population.mean), scratch.centred, walkers.products
    for j in range(columns):
        centred = load(walkers.coefficients[block, j]) - population.mean[j]
        centred *= load(choices.occupied[block])
        store(z[j], centred)
        store(products[columns, j], load(products[columns, j]) + centred)
        for k in range(j + 1):
            store(products[j, k], load(products[j, k]) + load(z[k]) * centred)


@inlined
def _gather_moments(walkers: Walkers, population: Population) -> None:
    """Sum the products' lanes into the moments, and clear them."""
    columns = len(population.mean)
    for j in range(columns + 1):
        for k in range(min(j + 1, columns)):
            lanes, total = walkers.products[j, k], 0.0
            for i in range(0, SINGLES, 4):
                total += (lanes[i] + lanes[i + 1]) + (lanes[i + 2] + lanes[i + 3])
            population.moments[j, k] = total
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
    """Draw Σ⁻¹ and m from their Wishart and normal posterior, given the moments."""
    mean, root, drift = population.mean, population.moments, population.moments[-1]
    mass = population.people + MEAN_PRECISION
    for j in range(len(mean)):
        prior = population.freedom * population.variances[j]
        drift[j] = (drift[j] - MEAN_PRECISION * mean[j]) / mass
        for k in range(j + 1):  # Cholesky's factor of the posterior scatter
            rest = root[j, k] + MEAN_PRECISION * mean[j] * mean[k] - mass * drift[j] * drift[k]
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
        rate = VARIANCE_SHAPE
        for j in range(len(groups)):
            if groups[j] == group:
                rate += population.freedom * population.precision[j, j] / 2
        gammas[group] /= rate
    for j in range(len(groups)):
        population.variances[j] = gammas[groups[j]]


@inlined
def _try_factor(
    choices: Choices, walkers: Walkers, scratch: Scratch, block: int, factor: float
) -> None:
    """Note a block's log-likelihoods and gradients under coefficients times `factor`."""
    for j in range(len(choices.skews)):
        store(scratch.trial[j], factor * load(walkers.coefficients[block, j]))
    _evaluate(choices, walkers, scratch, block, scratch.trial, walkers.rescaled_gradients[block])
    for lane in range(SINGLES):
        walkers.rescaled_log_likelihoods[block, lane] = scratch.log_likelihood[lane]


@inlined
def _rescale(
    choices: Choices, walkers: Walkers, population: Population, factor: float, allowance: float
) -> bool:
    """Offer to multiply all coefficients, m and Σ^½ by the `factor` that was tried."""
    w, columns = walkers.coefficients, len(population.mean)
    old, new = walkers.log_likelihoods, walkers.rescaled_log_likelihoods
    for j in range(columns):  # the prior's change, Jacobian included
        stiffer = population.variances[j] * population.precision[j, j] * (1 / (factor * factor) - 1)
        allowance -= population.freedom * (math.log(factor) + stiffer / 2)
    for block in range(len(w)):
        for lane in range(SINGLES):
            allowance += new[block, lane] - old[block, lane]
    if not allowance > 0.0:
        return False
    for block in range(len(w)):
        for j in range(columns):
            store(w[block, j], factor * load(w[block, j]) * load(choices.occupied[block]))
            store(walkers.gradients[block, j], load(walkers.rescaled_gradients[block, j]))
        for lane in range(SINGLES):
            old[block, lane] = new[block, lane]
    for j in range(columns):
        population.mean[j] *= factor
        for k in range(columns):
            population.precision[j, k] /= factor * factor
    return True


@compiled
def iterate(
    choices: Choices,
    walkers: Walkers,
    scratch: Scratch,
    population: Population,
    noise: Noise,
    adapt: float,
) -> None:
    """Make as many iterations as there is noise for. Step lengths change at the rate `adapt`."""
    for number in range(len(noise.bartlett)):
        refreshment = number * len(noise.momenta) // len(noise.bartlett)
        rescales = number % _RESCALE_EVERY == 0
        factor = math.exp(population.stretch[0] * noise.stretches[number])
        for block in range(len(walkers.coefficients)):  # one visit: memory is slower than sums
            _step(choices, walkers, scratch, population, noise, refreshment, block, adapt)
            _add_moments(choices, walkers, scratch, population, block)
            if rescales:
                _try_factor(choices, walkers, scratch, block, factor)
        _gather_moments(walkers, population)
        _draw_population(population, noise.bartlett[number], noise.shifts[number])
        _draw_variances(population, noise.gammas[number])
        if rescales:
            taken = _rescale(choices, walkers, population, factor, noise.stretch_allowances[number])
            surplus = 1 - _RESCALE_ACCEPTANCE if taken else -_RESCALE_ACCEPTANCE
            population.stretch[0] *= math.exp(adapt * surplus)
