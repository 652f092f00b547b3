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
    """

    def __init__(self, ratings: Ratings, model: SVOR) -> None:
        self.ratings, study = ratings, ratings.study
        self.coding = coding_of(study, standardise=model.standardise)
        levels = kernels.profiles_of(study)
        rows, kinds = distinct(levels)
        self._levels, self._rows = levels[rows], coded_rows(self.coding, study, rows)
        sides = [ratings.shown] if ratings.against is None else [ratings.shown, ratings.against]
        pairs = np.column_stack([kinds[side] for side in sides])
        cases, self.profiles = distinct(pairs)
        self._pairs = pairs[cases]
        self.individual = model.scope == "individual"
        # Whether the engine takes features, and no Gram matrix
        self.has_features = (
            _is_blockwise(ratings, model) if self.individual else model.kernel == "linear"
        )
        owners = ratings.owners * self.individual
        cases, self.points = distinct(np.column_stack([owners, self.profiles]))
        self.point_owners, self.point_profiles = owners[cases], self.profiles[cases]
        if model.kernel == "gaussian" and model.sigma is None:
            spread = np.sqrt(self._rows[kinds].var(axis=0).sum())
            model = replace(model, sigma=float(f"{spread or 1.0:.3g}"))
        self.model = model
        self._check_size()

    def _check_size(self) -> None:
        ratings, model = self.ratings, self.model
        rated = ratings.against is None
        unit = "different ratings" if rated else "comparisons, counted both ways"
        fewer = "a segment or one respondent" if ratings.has_respondents else "fewer rows"
        fit = "" if rated else " The Fit page and command take the whole study, one C at a time."
        if self.individual and len(np.unique(self.point_owners)) < 2:
            raise InputError("The individual scope needs a respondent column and several people.")
        if self.individual:
            linear = "the linear kernel, " * (model.kernel != "linear")
            remedy = f"Use {linear}the pooled scope, or {fewer}.{fit}"
            subject, most = "The individual path", most_individual_points(ratings, model)
            limits.check(len(self.point_owners), most, subject, unit, remedy)
        elif model.kernel != "linear":
            remedy = f"Use the linear kernel, or {fewer}.{fit}"
            unit = "different profiles" if rated else unit
            limits.check(
                len(self._pairs), limits.KERNEL_PATH_PROFILES, "The kernel path", unit, remedy
            )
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
        fast = self.is_linear or (self.has_features and thresholds <= _FEW_THRESHOLDS)
        most = limits.PATH_SAMPLES if fast else limits.KERNEL_PATH_SAMPLES
        remedy = f"Use {'explicit constraints, or ' * implicit}{fewer}.{fit}"
        limits.check(samples, most, "The path", "pairs of a rating and a threshold", remedy)

    @property
    def is_linear(self) -> bool:
        """Whether the engine works with w itself."""
        return self.model.kernel == "linear" and not self.individual

    def _by_profile(self, by_row: Floats) -> Floats:
        first, *others = (by_row[rows] for rows in self._pairs.T)
        return first - others[0] if others else first

    @cached_property
    def features(self) -> Floats:
        """(profiles, coded columns)"""
        return self._by_profile(self._rows)

    @cached_property
    def origin(self) -> Floats:
        """What the engine's features are less; the thresholds absorb it, and rounding shrinks."""
        return np.median(self.features, axis=0) * self.is_linear

    def _between(self, first: Floats, second: Floats) -> Floats:
        if self.model.sigma and self.model.kernel == "gaussian":
            squares = cdist(first, second, "sqeuclidean")
            return np.exp(
                np.multiply(squares, -0.5 / self.model.sigma**2, out=squares), out=squares
            )
        products = first @ second.T
        return (
            products if self.model.kernel == "linear" else (products + 1) ** int(self.model.degree)
        )

    @cached_property
    def kernel(self) -> Kernel:
        linear = self.has_features
        if linear:
            rows = self.features - self.origin
        else:
            rows = self._between(self._rows, self._rows)
            if self.ratings.against is not None:
                rows = self._by_profile(self._by_profile(rows).T)
        if not self.individual:
            return plain_kernel(rows, linear=linear)
        if self.ratings.against is None:  # each rater's own intercept
            rows = np.column_stack([rows, np.ones(len(rows))]) if linear else rows + 1
        own, people = 1 / (1 + self.model.theta), len(np.unique(self.point_owners))
        shared = own * self.model.theta / people
        points = self.point_profiles, self.point_owners
        return blocked_kernel(rows, *points, shared, own, linear=linear)

    def forget_kernel(self) -> None:
        """Free the Gram matrix until it is next needed."""
        vars(self).pop("kernel", None)

    def samples(self, cases: Flags) -> tuple[Samples, Integers]:
        """The problem on these cases, and the ranks among them: an empty one changes nothing."""
        present, ranks = np.unique(self.ratings.ranks[cases], return_inverse=True)
        implicit = self.model.constraints == "implicit"
        return samples_of(
            self.points[cases], ranks, self.ratings.weight, implicit=implicit
        ), present

    @cached_property
    def effects(self) -> Floats:
        """(profiles, reported levels): the partworths, or average effects, of K(profile, ·)."""
        model, coding, study = self.model, self.coding, self.ratings.study
        if model.kernel == "linear":
            return level_utilities(coding, study, self.features)
        degree = int(model.degree) * (model.kernel == "polynomial")
        tables = (
            kernels.polynomial(coding) if degree else kernels.gaussian(coding, model.sigma or 1)
        )
        averages = kernels.Averages(tables, degree, study, self._levels)
        columns = list(averages.level_effects())
        if study.has_none:
            columns.append(
                self._between(self._rows, np.eye(coding.width)[-1:])[:, 0] - averages.overall()
            )
        return self._by_profile(np.column_stack(columns))

    def blend(self, own: Floats, mean: Floats) -> Floats:
        """wᵢ = (vᵢ + θ·mean v)/(1 + θ), where vᵢ sums over respondent i's own points."""
        return (own + self.model.theta * mean) / (1 + self.model.theta)

    @cached_property
    def mean_effects(self) -> Floats:
        """(points, levels), such that Σ α·y·row is everyone's weighted mean partworths."""
        study, effects = self.ratings.study, self.effects[self.point_profiles]
        if not self.individual:
            return effects
        present = study.task_counts > 0
        weights = present * study.weights_or_ones
        shares = weights[self.point_owners] / (weights.sum() or 1.0)
        return effects * self.blend(shares, np.full(1, 1 / present.sum()))[:, None]

    @cached_property
    def offsets(self) -> Floats:
        """Each point's share in the shift that moving the features' origin gave to the scores."""
        return ((self.features - self.origin) @ self.origin)[self.point_profiles]
