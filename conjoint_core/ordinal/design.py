"""Ratings and settings, as the points and kernel that the engine takes."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from conjoint_core.arrays import Flags, Floats, Integers, distinct
from conjoint_core.data.ratings import Ratings
from conjoint_core.errors import InputError
from conjoint_core.models.coding import coded_rows, coding_of, level_utilities
from conjoint_core.models.svm import kernels
from conjoint_core.ordinal.model import SVOR
from conjoint_core.solvers.svor.problem import (
    Kernel,
    Samples,
    blocked_kernel,
    plain_kernel,
    samples_of,
)

BANDS = 9
FIRST_THETA = 8.0  # where tuning starts
# An event of the engine that works person by person costs the square of the columns, and one of
# the dense engine the square of the points.
_FEW_COLUMNS, _POINTS_A_COLUMN = 120, 5


def bands_of(ranks: Integers) -> Integers:
    """Each case's band, from 0. Bands are narrower where ratings are common.

    Their density follows the square root of the ratings', which loses the least absolute error.
    """
    _, places, counts = np.unique(ranks, return_inverse=True, return_counts=True)
    if len(counts) <= BANDS:
        return places
    masses = np.sqrt(counts)
    middles = (np.cumsum(masses) - masses / 2) / masses.sum()
    return np.unique((BANDS * middles).astype(np.int64), return_inverse=True)[1][places]


class Design:
    """The problem of one scope and kind of constraints. A θ or σ left open gets its first value.

    Cases show *profiles*: distinct rows, or pairs of them. A *point* is a profile, or in the
    individual scope a profile and its respondent.

    Attributes
    ----------
    profiles, points : (cases,) each case's profile and point.
    point_owners, point_profiles : (points,) each point's respondent (0 if pooled) and profile.
    has_cases : (respondents,) who is in the scope.
    """

    def __init__(self, ratings: Ratings, model: SVOR) -> None:
        self.ratings, study = ratings, ratings.study
        self.coding = coding_of(study, standardise=model.standardise)
        levels = kernels.profiles_of(study)
        distinct_rows, row_kinds = distinct(levels)
        self._levels, self._rows = (
            levels[distinct_rows],
            coded_rows(self.coding, study, distinct_rows),
        )
        sides = [ratings.shown] if ratings.against is None else [ratings.shown, ratings.against]
        pairs = np.column_stack([row_kinds[side] for side in sides])
        firsts, self.profiles = distinct(pairs)
        self._pairs = pairs[firsts]
        self.individual = model.scope == "individual"
        self.has_cases = study.task_counts > 0
        owners = ratings.owners if self.individual else np.zeros_like(ratings.owners)
        firsts, self.points = distinct(np.column_stack([owners, self.profiles]))
        self.point_owners, self.point_profiles = owners[firsts], self.profiles[firsts]
        if model.kernel == "gaussian" and model.sigma is None:
            spread = np.sqrt(self._rows[row_kinds].var(axis=0).sum())
            model = replace(model, sigma=float(f"{spread or 1.0:.3g}"))
        if self.individual and model.theta is None:
            model = replace(model, theta=FIRST_THETA)
        self.model, self.theta = model, model.theta or 0.0
        if self.individual and self.has_cases.sum() < 2:
            raise InputError("The individual scope needs a respondent column and several people.")
        if ratings.ranks.min() == ratings.ranks.max():
            raise InputError(
                f"There is no order to learn: all ratings are “{ratings.labels[ratings.ranks[0]]}”."
            )

    @property
    def n_columns(self) -> int:
        """At most so many `coordinates` span the profiles."""
        if self.model.kernel == "linear":
            return min(self.coding.width + 1, len(self._pairs))
        return len(self._pairs)

    @property
    def is_person_by_person(self) -> bool:
        """Whether `solvers.individual_path` traces it, and not `solvers.svor`."""
        most = max(_FEW_COLUMNS, len(self.point_owners) // _POINTS_A_COLUMN)
        return self.individual and self.n_columns <= most

    @property
    def is_primal(self) -> bool:
        """Whether the engine works with w itself."""
        return self.model.kernel == "linear" and not self.individual

    def _by_profile(self, by_row: Floats) -> Floats:
        """Each profile's row of a table, or for a pair the difference of its two rows."""
        shown = by_row[self._pairs[:, 0]]
        if self.ratings.against is None:
            return shown
        return shown - by_row[self._pairs[:, 1]]

    @cached_property
    def features(self) -> Floats:
        """(profiles, coded columns)"""
        return self._by_profile(self._rows)

    @cached_property
    def origin(self) -> Floats:
        """Taken off the features, which reduces rounding; the thresholds absorb the shift."""
        if self.is_primal:
            return np.median(self.features, axis=0)
        return np.zeros(self.features.shape[1])

    def _gram(self, first: Floats, second: Floats) -> Floats:
        """The model's kernel between two sets of coded rows."""
        model = self.model
        if model.sigma and model.kernel == "gaussian":
            exponents = cdist(first, second, "sqeuclidean")
            exponents *= -0.5 / model.sigma**2
            return np.exp(exponents, out=exponents)
        products = first @ second.T
        if model.kernel == "linear":
            return products
        return (products + 1) ** int(model.degree)

    def _profile_gram(self) -> Floats:
        """K between the profiles; for individual ratings K + 1, which gives each an intercept."""
        gram = self._gram(self._rows, self._rows)
        if self.ratings.against is not None:
            return self._by_profile(self._by_profile(gram).T)
        return gram + 1 if self.individual else gram

    @cached_property
    def kernel(self) -> Kernel:
        """For `solvers.svor`. The individual scope multiplies by ([same person] + θ/N)/(1 + θ)."""
        if self.is_primal:
            return plain_kernel(self.features - self.origin, linear=True)
        if not self.individual:
            return plain_kernel(self._profile_gram(), linear=False)
        individual = 1 / (1 + self.theta)
        shared = individual * self.theta / self.has_cases.sum()
        points = self.point_profiles, self.point_owners
        return blocked_kernel(self._profile_gram(), *points, shared, individual)

    @cached_property
    def coordinates(self) -> Floats:
        """(profiles, rank) orthogonal columns, whose rows' products are the profiles' kernel."""
        if self.model.kernel != "linear":
            squares, axes = np.linalg.eigh(self._profile_gram())
            lengths, smallest = np.sqrt(np.maximum(squares, 0.0)), 1e-7
        else:
            features = self.features
            if self.ratings.against is None:
                features = np.column_stack([features, np.ones(len(features))])
            axes, lengths, _ = np.linalg.svd(features, full_matrices=False)
            smallest = 1e-12
        return (axes * lengths)[:, lengths >= smallest * lengths.max()]

    def forget_kernel(self) -> None:
        """Free the Gram matrix until it is next needed."""
        vars(self).pop("kernel", None)

    def classes(self, cases: Flags) -> Integers:
        """What the thresholds separate, from 0: these cases' ranks without gaps, or their bands."""
        if self.model.constraints == "banded":
            return bands_of(self.ratings.ranks[cases])
        return np.unique(self.ratings.ranks[cases], return_inverse=True)[1]

    def samples(self, cases: Flags) -> tuple[Samples, Integers]:
        """The problem on these cases, and the rank that each class predicts: its median."""
        classes, implicit = self.classes(cases), self.model.constraints != "explicit"
        samples = samples_of(self.points[cases], classes, self.ratings.weight, implicit=implicit)
        sizes = np.bincount(classes)
        return samples, np.sort(self.ratings.ranks[cases])[np.cumsum(sizes) - sizes // 2 - 1]

    @cached_property
    def effects(self) -> Floats:
        """(profiles, reported levels): the partworths, or average effects, of K(profile, ·)."""
        model, coding, study = self.model, self.coding, self.ratings.study
        if model.kernel == "linear":
            return level_utilities(coding, study, self.features)
        if model.kernel == "polynomial":
            tables, degree = kernels.polynomial(coding), int(model.degree)
        else:
            tables, degree = kernels.gaussian(coding, model.sigma or 1), 0
        averages = kernels.Averages(tables, degree, study, self._levels)
        columns = list(averages.level_effects())
        if study.has_none:
            columns.append(
                self._gram(self._rows, np.eye(coding.width)[-1:])[:, 0] - averages.overall()
            )
        return self._by_profile(np.column_stack(columns))

    def blend(self, individual: Floats, mean: Floats) -> Floats:
        """wᵢ = (vᵢ + θ·mean v)/(1 + θ), where vᵢ sums over respondent i's own points."""
        return (individual + self.theta * mean) / (1 + self.theta)

    @cached_property
    def mean_effects(self) -> Floats:
        """(points, levels), such that Σ α·y·row is everyone's weighted mean partworths."""
        study, effects = self.ratings.study, self.effects[self.point_profiles]
        if not self.individual:
            return effects
        weights = np.where(self.has_cases, study.weights_or_ones, 0.0)
        shares = weights[self.point_owners] / (weights.sum() or 1.0)
        return effects * self.blend(shares, np.full(1, 1 / self.has_cases.sum()))[:, None]

    @cached_property
    def offsets(self) -> Floats:
        """Each point's share in the shift that moving the features' origin gave to the scores."""
        return ((self.features - self.origin) @ self.origin)[self.point_profiles]
