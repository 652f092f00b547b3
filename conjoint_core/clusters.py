"""Preference segments: k-means on zero-centred diffs, and how far each segment can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats, Integers
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.progress import Progress, part, silent
from conjoint_core.results.partworths import Partworths

MOST_SEGMENTS = 8
PEOPLE_A_SEGMENT = 10  # on average, at least
RESAMPLES = 20
MOST_SAMPLED = 3_000  # people, for the random starts and the resamples
STABLE, LOOSE = 0.75, 0.6  # mean overlaps
_MOST_COMPARED = 1_000  # people, for the silhouette, whose cost is quadratic
_STARTS, _RESAMPLE_STARTS, _CLOUDS = 20, 3, 2
_SMALLEST_SUGGESTED = 0.05  # share of a segment
_CLEAR_LEAD = 0.1  # in silhouette, over single clouds; estimation alone can add most of this


@dataclass(frozen=True, eq=False)
class Segmentation:
    """One way to divide the respondents. Segments are in order of weighted size."""

    study: Study
    assigned: Integers  # (respondents,) from 0; −1 for someone without any preference
    stability: Floats  # (segments,) the mean Jaccard overlap with the best match in a resample
    separation: float  # the weighted mean silhouette
    cloud_separation: float  # the highest among simulated populations without any segments

    @property
    def names(self) -> list[str]:
        return [f"Segment {number + 1}" for number in range(len(self.stability))]

    @property
    def unassigned(self) -> int:
        return int((self.assigned < 0).sum())

    @property
    def is_distinct(self) -> bool:
        """Whether the segments lie clearly further apart than slices of a single cloud do."""
        return self.separation > self.cloud_separation + _CLEAR_LEAD

    def members(self) -> dict[str, Flags]:
        return {name: self.assigned == number for number, name in enumerate(self.names)}

    def shares(self) -> Floats:
        """Each segment's weighted share of those who have one."""
        weights = self.study.weights_or_ones
        totals = np.array([weights[people].sum() for people in self.members().values()])
        return totals / totals.sum()

    def verdicts(self) -> list[str]:
        """Each segment's stability in a word."""
        return [_verdict(overlap) for overlap in self.stability]

    def membership(self) -> pd.Series:
        """Each respondent's segment, by id; missing for someone without any preference."""
        labels = np.array([*self.names, None], dtype=object)[self.assigned]
        return pd.Series(labels, self.study.respondents.rename("respondent"), name="segment")

    def by_id(self) -> dict[str, str]:
        """What `Study.with_clusters` takes."""
        assigned = self.membership().dropna()
        return dict(zip(assigned.index.tolist(), assigned.tolist(), strict=True))


def _verdict(overlap: float) -> str:
    if overlap >= STABLE:
        return "Stable"
    return "Loose" if overlap >= LOOSE else "Unstable"


def _points(partworths: Partworths) -> Floats:
    """Zero-centred diffs without None, which is huge for people whose ranges are tiny."""
    values = partworths.zero_centred().values
    return values[:, :-1] if partworths.study.has_none else values


def _distinct(points: Floats) -> int:
    return len(np.unique(points.round(3), axis=0))


def _k_means(points: Floats, weights: Floats, count: int, **options: Any) -> Any:
    from sklearn.cluster import KMeans

    return KMeans(count, **{"random_state": 0, **options}).fit(points, sample_weight=weights)


def silhouette(points: Floats, weights: Floats, labels: Integers) -> float:
    """The weighted mean of how much nearer people are to their own segment than to the next."""
    from sklearn.metrics import silhouette_samples

    some = slice(_MOST_COMPARED)
    points, weights, labels = points[some], weights[some], labels[some]
    if len(np.unique(labels)) < 2:
        return 0.0
    return float(np.average(silhouette_samples(points, labels), weights=weights))


def overlaps(labels: Integers, others: Integers, weights: Floats, count: int) -> Floats:
    """Each segment's weighted Jaccard overlap with its best match among the others."""
    both = np.bincount(labels * count + others, weights, count**2).reshape(count, count)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / np.where(either > 0, either, 1)).max(axis=1)


def _stability(
    points: Floats, weights: Floats, labels: Integers, count: int, progress: Progress
) -> Floats:
    """Draw people with replacement, cluster them afresh, and assign everyone to those centres."""
    rng, total = np.random.default_rng(count), np.zeros(count)
    for turn in range(RESAMPLES):
        progress(turn / RESAMPLES)
        drawn = rng.integers(len(points), size=len(points))
        possible = min(count, _distinct(points[drawn]))
        again = _k_means(
            points[drawn], weights[drawn], possible, n_init=_RESAMPLE_STARTS, random_state=turn
        )
        total += overlaps(labels, again.predict(points), weights, count)
    return total / RESAMPLES


def _clouds(partworths: Partworths, people: Integers) -> list[Floats]:
    """Simulated people from one normal distribution with these people's means and covariances.

    Half are drawn before zero-centring and half after: either can be the easier to cut.
    """
    rng, weights = np.random.default_rng(0), partworths.study.weights_or_ones[people]

    def like(values: Floats) -> Floats:
        mean = np.average(values, axis=0, weights=weights)
        root = np.linalg.qr((values - mean) * np.sqrt(weights / weights.sum())[:, None], mode="r")
        return mean + rng.normal(size=(min(len(people), _MOST_COMPARED), len(root))) @ root

    raw = Partworths(partworths.study, partworths.values[people])
    before = [_points(Partworths(raw.study, like(raw.values))) for _ in range(_CLOUDS)]
    return before + [like(_points(raw)) for _ in range(_CLOUDS)]


def _cloud_separation(cloud: Floats, count: int) -> float:
    weights, count = np.ones(len(cloud)), min(count, _distinct(cloud))
    labels = _k_means(cloud, weights, count, n_init=_RESAMPLE_STARTS).labels_
    return silhouette(cloud, weights, labels)


def find_segments(
    partworths: Partworths, *, progress: Progress = silent
) -> dict[int, Segmentation]:
    """A segmentation for each number of segments, from 2 to as many as the study can bear.

    The same partworths always give the same segments. Someone without weight shapes no
    segment, and joins the nearest.
    """
    from sklearn.cluster import KMeans  # noqa: F401  (loads the OpenMP that is limited below)
    from threadpoolctl import threadpool_limits

    study, points = partworths.study, _points(partworths)
    weights, placed = study.weights_or_ones, ~partworths.indifferent()
    counted = np.flatnonzero(placed & (weights > 0))
    if len(counted) < 2 * PEOPLE_A_SEGMENT:
        raise InputError(
            f"Preference segments need at least {2 * PEOPLE_A_SEGMENT} respondents who prefer "
            f"some level to another and have a weight above 0. This study has {len(counted)}."
        )
    sample = np.random.default_rng(0).permutation(counted)[:MOST_SAMPLED]
    sample_points, sample_weights = points[sample], weights[sample]
    most = min(MOST_SEGMENTS, len(counted) // PEOPLE_A_SEGMENT, _distinct(sample_points))
    if most < 2:
        raise InputError(
            "Everyone has the same partworths, so there are no preference segments. On the Fit "
            "page, choose a model and settings that let people differ."
        )
    clouds, segmentations = _clouds(partworths, sample), {}
    # On one thread, sums are added in one order on every run.
    with threadpool_limits(1, user_api="openmp"):
        for count in range(2, most + 1):
            step = part(progress, (count - 2) / (most - 1), (count - 1) / (most - 1))
            step(0)
            best = _k_means(sample_points, sample_weights, count, n_init=_STARTS, tol=0)
            if len(sample) < len(counted):
                start = best.cluster_centers_
                best = _k_means(points[counted], weights[counted], count, init=start, n_init=1)
            labels = best.predict(points[placed])
            order = np.argsort(-np.bincount(labels, weights[placed], count), kind="stable")
            assigned = np.full(study.n_respondents, -1)
            assigned[placed] = np.argsort(order)[labels]
            segmentations[count] = Segmentation(
                study,
                assigned,
                _stability(
                    sample_points, sample_weights, assigned[sample], count, part(step, 0.2, 0.9)
                ),
                silhouette(sample_points, sample_weights, assigned[sample]),
                max(_cloud_separation(cloud, count) for cloud in clouds),
            )
    return segmentations


def suggested(segmentations: dict[int, Segmentation]) -> int:
    """The best-separated number, if possible among those with no tiny or unstable segment."""

    def merit(count: int) -> tuple[bool, float]:
        segmentation = segmentations[count]
        usable = (
            segmentation.shares().min() >= _SMALLEST_SUGGESTED
            and segmentation.stability.min() >= LOOSE
        )
        return bool(usable), segmentation.separation

    return max(segmentations, key=merit)
