"""Sums Σₓ cₓ·K(x, y) for many profiles y, exactly and without a Gram matrix.

Split the attributes into two halves, A and B. A Gaussian kernel is a product K_A·K_B, and a
polynomial one a short sum of such products, so

    Σₓ cₓ·K(x, y) = Σ_a K_A(a, y_A) · Σ_{x with x_A = a} cₓ·K_B(x_B, y_B)

The inner sum serves every y with the same y_B. For n profiles out of G possible ones, that costs
about 2n√G in place of n², and the memory is linear. Within a half, attributes are merged into
*words* of a few dozen levels, so that one look-up covers several.

The x are the *sources* and the y the *targets*: (profiles, attributes) arrays of level indices.
A is the *outer* half and B the *inner* one. Sources with the same x_A form a *group*. A *tile*
takes `DOUBLES` different y_B, one in each lane of a vector, and `_sum_tiles` does this for each:

1. Compute every group's inner sum, for all lanes at once.
2. In each *round*, take one target from every lane, and add up the outer sum over the groups.

A polynomial kernel repeats both for each term of (s_A + s_B)^degree, where s is a half's sum of
table entries.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from conjoint_core.arrays import Floats, Integers, distinct, starts_of
from conjoint_core.progress import Progress, silent
from conjoint_core.solvers.compiled.compiling import compiled, inlined
from conjoint_core.solvers.compiled.lanes import DOUBLES, full, load, store
from conjoint_core.solvers.compiled.simd import aligned
from conjoint_core.threads import parallel_map

_WORD_LEVELS = 80
_LOOK_UPS_AT_ONCE = 3e7  # between two chances to cancel
_PRODUCT = -1  # in place of a power


class Tables(NamedTuple):
    """A kernel: the product of one entry from each square table, or their sum to a `degree`.

    A profile is a row of indices, one for each table.
    """

    entries: Floats  # all tables, flat
    firsts: Integers  # (tables + 1,)
    sizes: Integers  # (tables,)
    degree: int  # 0 for the product

    def table(self, index: int) -> Floats:
        return self.entries[self.firsts[index] : self.firsts[index + 1]].reshape(
            self.sizes[index], -1
        )


def tables_of(tables: Sequence[Floats], degree: int) -> Tables:
    sizes = np.array([len(table) for table in tables])
    entries = np.concatenate([table.ravel() for table in tables])
    return Tables(entries, starts_of(sizes**2), sizes, degree)


@inlined
def _between(kernel: Tables, x: Integers, y: Integers) -> float:
    """K(x, y). Here and below, an unsigned index spares numba's test for a negative one."""
    total, product = 0.0, 1.0
    for a in range(len(x)):
        entry = kernel.entries[np.uint64(kernel.firsts[a] + x[a] * kernel.sizes[a] + y[a])]
        total, product = total + entry, product * entry
    return product if kernel.degree == 0 else total**kernel.degree


@compiled
def difference_gram(kernel: Tables, winners: Integers, losers: Integers, out: Floats) -> None:
    """Fill the lower triangle with the inner products of φ(winner) − φ(loser)."""
    for i in range(len(out)):
        for j in range(i + 1):
            won = _between(kernel, winners[i], winners[j]) - _between(kernel, winners[i], losers[j])
            lost = _between(kernel, losers[i], winners[j]) - _between(kernel, losers[i], losers[j])
            out[i, j] = won - lost


@compiled
def add_individual_sums(
    kernel: Tables,
    sources: Integers,
    coefficients: Floats,
    source_starts: Integers,
    targets: Integers,
    target_starts: Integers,
    out: Floats,
) -> None:
    """Add to each respondent's targets the sum over that respondent's own sources."""
    for person in range(len(source_starts) - 1):
        for x in range(source_starts[person], source_starts[person + 1]):
            if coefficients[x] != 0.0:
                for y in range(target_starts[person], target_starts[person + 1]):
                    out[y] += coefficients[x] * _between(kernel, sources[x], targets[y])


class _Half(NamedTuple):
    """Half of the attributes, as two or more words."""

    words: Tables
    sources: Integers  # (sources or their groups, words) rows of the look-up table
    targets: Integers  # (targets, words)


class _Plan(NamedTuple):
    """A tile has one y_B in each lane; each of its rounds takes one target from every lane."""

    outer: _Half
    inner: _Half
    group_starts: Integers  # of the sources that share x_A
    tile_starts: Integers  # into the rounds
    rounds: Integers  # (rounds, lanes) a target, or −1


@inlined
def _fill(half: _Half, targets: Integers, look_up: Floats) -> None:
    """Put in each lane the entries between its target's words and every level."""
    words = half.words
    for lane in range(DOUBLES):
        row = 0
        for word in range(len(words.sizes)):
            size = words.sizes[word]
            first = words.firsts[word] + half.targets[max(targets[lane], 0), word] * size
            for level in range(size):
                look_up[np.uint64(row + level), lane] = words.entries[np.uint64(first + level)]
            row += size


@inlined
def _entries(look_up: Floats, rows: Integers, power: int) -> Any:
    """For one source and each lane: the product of its words' entries, or their sum to a power."""
    first, second = load(look_up[np.uint64(rows[0])]), load(look_up[np.uint64(rows[1])])
    if power == _PRODUCT:
        product = first * second
        for word in range(2, len(rows)):
            product *= load(look_up[np.uint64(rows[word])])
        return product
    total, product = first + second, full(look_up, 1.0)
    for word in range(2, len(rows)):
        total += load(look_up[np.uint64(rows[word])])
    for _ in range(power):
        product *= total
    return product


@compiled
def _sum_tiles(
    plan: _Plan,
    coefficients: Floats,
    tiles: Integers,
    look_up: Floats,
    group_sums: Floats,
    out: Floats,
) -> None:
    """Add these tiles' sums to `out`.

    `look_up` (levels, lanes) and `group_sums` (groups + 1, lanes) are scratch memory.
    """
    outer, inner, group_starts, tile_starts, rounds = plan
    degree, groups = outer.words.degree, len(outer.sources)
    round_sums = group_sums[groups]
    for tile in tiles:
        binomial = 1.0
        for power in range(degree + 1):
            _fill(inner, rounds[tile_starts[tile]], look_up)
            if degree == 0:
                inner_power = outer_power = _PRODUCT
            else:
                inner_power, outer_power = power, degree - power
            for group in range(groups):
                total = full(look_up, 0.0)
                for x in range(np.uint64(group_starts[group]), np.uint64(group_starts[group + 1])):
                    total += coefficients[x] * _entries(look_up, inner.sources[x], inner_power)
                store(group_sums[group], total)
            for targets in rounds[tile_starts[tile] : tile_starts[tile + 1]]:
                _fill(outer, targets, look_up)
                total = full(look_up, 0.0)
                for group in range(groups):
                    entries = _entries(look_up, outer.sources[group], outer_power)
                    total += entries * load(group_sums[group])
                store(round_sums, total)
                for lane in range(DOUBLES):
                    if targets[lane] >= 0:
                        out[targets[lane]] += binomial * round_sums[lane]
            binomial *= (degree - power) / (power + 1)


def _half(kernel: Tables, attributes: range, sources: Integers, targets: Integers) -> _Half:
    """Merge these attributes into words, and code the sources and targets by them."""
    combine = np.add if kernel.degree else np.multiply

    def merge(first: Floats, second: Floats) -> Floats:
        merged = combine(first[:, None, :, None], second[None, :, None, :])
        return merged.reshape(len(first) * len(second), -1)

    neutral = np.full((1, 1), float(combine.identity))
    profiles = np.vstack([sources, targets])
    words = [neutral, neutral]
    codes = [np.zeros(len(profiles), dtype=np.int64) for _ in words]
    for attribute in attributes:
        size = profiles[:, attribute].max() + 1
        word = min(range(len(words)), key=lambda word: len(words[word]))
        if len(words[word]) > 1 and len(words[word]) * size > _WORD_LEVELS:
            word = len(words)  # even the shortest word is full, so begin another
            words.append(neutral)
            codes.append(np.zeros_like(codes[0]))
        words[word] = merge(words[word], kernel.table(attribute)[:size, :size])
        codes[word] = codes[word] * size + profiles[:, attribute]
    tables, coded = tables_of(words, kernel.degree), np.column_stack(codes)
    rows = coded[: len(sources)] + starts_of(tables.sizes)[:-1]
    return _Half(tables, rows, coded[len(sources) :])


def _cheapest_split(sources: Integers, targets: Integers) -> int:
    """The number of attributes in the outer half."""
    levels = (np.maximum(sources.max(axis=0), targets.max(axis=0)) + 1).tolist()

    def look_ups(split: int) -> int:
        groups = min(math.prod(levels[:split]), len(sources))
        lanes = min(math.prod(levels[split:]), len(targets))
        return groups * len(targets) + max(lanes, DOUBLES) * len(sources)

    return min(range(len(levels) + 1), key=look_ups)


class KernelSums:
    """The matrix K(targets, sources), known only by its products with a vector."""

    def __init__(self, kernel: Tables, sources: Integers, targets: Integers) -> None:
        split, attributes = _cheapest_split(sources, targets), sources.shape[1]
        group_firsts, groups = distinct(sources[:, :split])
        self._order = np.argsort(groups, kind="stable")

        # Lanes with equally many targets share a tile, so that few of its rounds have gaps.
        lanes = distinct(targets[:, split:])[1]
        lanes = np.argsort(np.argsort(-np.bincount(lanes), kind="stable"))[lanes]
        counts, order = np.bincount(lanes), np.argsort(lanes, kind="stable")
        tile_starts, lanes = starts_of(counts[::DOUBLES]), lanes[order]
        round_in_tile = np.arange(len(targets)) - starts_of(counts)[lanes]
        rounds = np.full((tile_starts[-1], DOUBLES), -1)
        rounds[tile_starts[lanes // DOUBLES] + round_in_tile, lanes % DOUBLES] = order

        outer = _half(kernel, range(split), sources[group_firsts], targets)
        inner = _half(kernel, range(split, attributes), sources[self._order], targets)
        self._plan = _Plan(outer, inner, starts_of(np.bincount(groups)), tile_starts, rounds)
        look_ups_so_far = DOUBLES * np.cumsum(
            len(sources) + len(group_firsts) * np.diff(tile_starts)
        )
        cuts = (
            np.flatnonzero(np.diff(look_ups_so_far * (kernel.degree + 1) // _LOOK_UPS_AT_ONCE)) + 1
        )
        self._chunks = np.split(np.arange(len(look_ups_so_far)), cuts)

    def __call__(
        self, coefficients: Floats, threads: int | None = 1, progress: Progress = silent
    ) -> Floats:
        """Σ coefficient·K(source, target) for every target."""
        plan, coefficients = self._plan, coefficients[self._order]
        out = np.zeros(len(plan.outer.targets))
        levels = max(plan.outer.words.sizes.sum(), plan.inner.words.sizes.sum())

        def run(tiles: Integers) -> None:
            progress(tiles[0] / len(plan.tile_starts))
            group_sums = aligned(len(plan.group_starts), DOUBLES)
            _sum_tiles(plan, coefficients, tiles, aligned(levels, DOUBLES), group_sums, out)

        parallel_map(run, self._chunks, threads)
        return out
