"""Ratings and settings, as the points and kernel that the engine takes."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from conjoint_core.arrays import Flags, Floats, Integers, distinct
from conjoint_core.data import limits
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

_MOST_BLOCKWISE_COLUMNS = 120  # every pivot costs their cube
_MOST_A_PERSON = 1_000  # cases; every point keeps its products with so many others
_FEW_THRESHOLDS = 10  # with more, the pivots of an individual path grow in number and in cost


def _is_blockwise(ratings: Ratings, model: SVOR) -> bool:
    """Whether the individual scope gets the fast factor, which unscaled amounts can upset."""
    few = coding_of(ratings.study).width <= _MOST_BLOCKWISE_COLUMNS
    return model.kernel == "linear" and model.standardise and few


def most_individual_points(ratings: Ratings, model: SVOR) -> int:
    fast = _is_blockwise(ratings, model) and np.bincount(ratings.owners).max() <= _MOST_A_PERSON
    return limits.INDIVIDUAL_PATH_POINTS if fast else limits.INDIVIDUAL_KERNEL_PATH_POINTS


class Design:
    """The problem of one scope and kind of constraints. Too large a one is refused at once.

    Cases show *profiles*: distinct rows, or pairs of them. A *point* is a profile, or in the
    individual scope a profile and its respondent.

    Attributes
    ----------
    profiles, points : (cases,) each case's profile and point.
    point_owners, point_profiles : (points,) each point's respondent (0 if pooled) and profile.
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
        # Whether the engine takes features, and no Gram matrix
        self.has_features = (
            _is_blockwise(ratings, model) if self.individual else model.kernel == "linear"
        )
        owners = ratings.owners if self.individual else np.zeros_like(ratings.owners)
        firsts, self.points = distinct(np.column_stack([owners, self.profiles]))
        self.point_owners, self.point_profiles = owners[firsts], self.profiles[firsts]
        if model.kernel == "gaussian" and model.sigma is None:
            spread = np.sqrt(self._rows[row_kinds].var(axis=0).sum())
            model = replace(model, sigma=float(f"{spread or 1.0:.3g}"))
        self.model = model
        self._check_points()
        self._check_samples()

    @property
    def _use_less(self) -> str:
        """How every remedy for a problem that is too large ends."""
        ratings = self.ratings
        fewer = "a segment or one respondent." if ratings.has_respondents else "fewer rows."
        if ratings.against is None:
            return fewer
        return f"{fewer} The Fit page and command take the whole study, one C at a time."

    def _check_points(self) -> None:
        ratings, model = self.ratings, self.model
        rated, comparisons = ratings.against is None, "comparisons, counted both ways"
        if self.individual:
            if len(np.unique(self.point_owners)) < 2:
                raise InputError(
                    "The individual scope needs a respondent column and several people."
                )
            linear = "" if model.kernel == "linear" else "the linear kernel, "
            remedy = f"Use {linear}the pooled scope, or {self._use_less}"
            unit = "different ratings" if rated else comparisons
            most = most_individual_points(ratings, model)
            limits.check(len(self.point_owners), most, "The individual path", unit, remedy)
        elif model.kernel != "linear":
            remedy = f"Use the linear kernel, or {self._use_less}"
            unit = "different profiles" if rated else comparisons
            most = limits.KERNEL_PATH_PROFILES
            limits.check(len(self._pairs), most, "The kernel path", unit, remedy)

    def _check_samples(self) -> None:
        ratings, model = self.ratings, self.model
        thresholds = len(np.unique(ratings.ranks)) - 1
        if not thresholds:
            raise InputError(
                f"There is no order to learn: all ratings are “{ratings.labels[ratings.ranks[0]]}”."
            )
        implicit = model.constraints == "implicit"
        cases = len(distinct(np.column_stack([self.points, ratings.ranks]))[0])
        samples = min(
            cases * (thresholds if implicit else min(thresholds, 2)),
            2 * thresholds * len(self.point_owners),
        )
        fast = self.is_primal or (self.has_features and thresholds <= _FEW_THRESHOLDS)
        most = limits.PATH_SAMPLES if fast else limits.KERNEL_PATH_SAMPLES
        explicit = "explicit constraints, or " if implicit else ""
        remedy = f"Use {explicit}{self._use_less}"
        limits.check(samples, most, "The path", "pairs of a rating and a threshold", remedy)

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

    @cached_property
    def kernel(self) -> Kernel:
        """K; or in the individual scope (K + 1)·([same person] + θ/people)/(1 + θ)."""
        linear = self.has_features
        if linear:
            rows = self.features - self.origin
        else:
            rows = self._gram(self._rows, self._rows)
            if self.ratings.against is not None:
                rows = self._by_profile(self._by_profile(rows).T)
        if not self.individual:
            return plain_kernel(rows, linear=linear)
        if self.ratings.against is None:  # each rater's own intercept
            rows = np.column_stack([rows, np.ones(len(rows))]) if linear else rows + 1
        individual, people = 1 / (1 + self.model.theta), len(np.unique(self.point_owners))
        shared = individual * self.model.theta / people
        points = self.point_profiles, self.point_owners
        return blocked_kernel(rows, *points, shared, individual, linear=linear)

    def forget_kernel(self) -> None:
        """Free the Gram matrix until it is next needed."""
        vars(self).pop("kernel", None)

    def samples(self, cases: Flags) -> tuple[Samples, Integers]:
        """The problem on these cases, and the ranks among them: an empty one changes nothing."""
        present, ranks = np.unique(self.ratings.ranks[cases], return_inverse=True)
        implicit = self.model.constraints == "implicit"
        samples = samples_of(self.points[cases], ranks, self.ratings.weight, implicit=implicit)
        return samples, present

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
        return (individual + self.model.theta * mean) / (1 + self.model.theta)

    @cached_property
    def mean_effects(self) -> Floats:
        """(points, levels), such that Σ α·y·row is everyone's weighted mean partworths."""
        study, effects = self.ratings.study, self.effects[self.point_profiles]
        if not self.individual:
            return effects
        present = study.task_counts > 0
        weights = np.where(present, study.weights_or_ones, 0.0)
        shares = weights[self.point_owners] / (weights.sum() or 1.0)
        return effects * self.blend(shares, np.full(1, 1 / present.sum()))[:, None]

    @cached_property
    def offsets(self) -> Floats:
        """Each point's share in the shift that moving the features' origin gave to the scores."""
        return ((self.features - self.origin) @ self.origin)[self.point_profiles]
