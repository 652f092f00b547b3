"""Telling guessers from careful people: their scores as a mix of two normal distributions."""

import math
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Floats

_APART = 1.5  # guessers' standard deviations between the two means; nearer, the mix is unreliable
_ODDS = 9  # of being a guesser, for a flag
_DOUBT = 1.35  # in log-likelihood: a one-sided 95% bound
_SHARES = np.linspace(0, 0.9, 91)[:, None]
_MOST_SCORES, _ROUNDS = 2_000, 40


class Mix(NamedTuple):
    share: float  # of guessers: the least that the scores bear out
    threshold: float  # scores below it are very likely a guesser's


def _density(scores: Floats, mean: Floats | float, spread: Floats | float) -> Floats:
    return np.asarray(np.exp(-0.5 * ((scores - mean) / spread) ** 2) / spread + 1e-300)


def mix_of(scores: Floats, fakes: Floats) -> Mix | None:
    """None if the two kinds cannot be told apart. `fakes` are the scores of known guessers."""
    scores = np.sort(scores[~np.isnan(scores)])
    if len(scores) < 2 or len(fakes) < 2 or not (width := float(fakes.std())):
        return None
    scores = scores[:: math.ceil(len(scores) / _MOST_SCORES)]
    # For each share of guessers at once, fit the careful people's distribution by EM.
    guessing = _SHARES * _density(scores, float(fakes.mean()), width)
    membership = np.ones_like(guessing)  # (shares, scores): how far each counts as careful
    for _ in range(_ROUNDS):
        membership /= membership.sum(axis=1, keepdims=True)
        means = membership @ scores[:, None]
        spreads = np.sqrt(np.sum(membership * (scores - means) ** 2, axis=1, keepdims=True))
        careful = (1 - _SHARES) * _density(scores, means, np.maximum(spreads, width / 2))
        membership = careful / (careful + guessing)
    likelihoods = np.log(careful + guessing).sum(axis=1)
    least = int(np.argmax(likelihoods >= likelihoods.max() - _DOUBT))
    if means[least] < fakes.mean() + _APART * width:
        return None
    likely = (guessing[least] >= _ODDS * careful[least]) & (scores < means[least])
    threshold = np.nextafter(scores[likely].max(), np.inf) if likely.any() else np.nan
    return Mix(float(_SHARES[least, 0]), float(threshold))
