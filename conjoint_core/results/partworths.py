"""Individual partworths, and the summaries that analysts read from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.design import NOT_SHOWN, Design
from conjoint_core.data.study import BLANK_LABEL, Study
from conjoint_core.errors import InputError
from conjoint_core.results.offers import level_loadings

NONE = "None"
PAIR_INDEX = ["attribute", "level", "other attribute", "other level"]
_ROWS_AT_ONCE = 20_000
_QUANTILES = (0.1, 0.5, 0.9)


def levels_of(study: Study) -> pd.DataFrame:
    """The `attribute` and `level` of each partworth. None belongs to no attribute."""
    named = [(a.name, level) for a in study.attributes for level in a.reported_levels]
    if study.has_none:
        named.append(("", NONE))
    return pd.DataFrame(named, columns=["attribute", "level"])


def level_names(study: Study) -> list[str]:
    """“attribute: level” for each partworth, and “None”."""
    return [f"{name}: {level}" if name else level for name, level in levels_of(study).to_numpy()]


@dataclass(frozen=True, eq=False)
class Partworths:
    """A row per respondent; a column per reported level, and then None if it was offered.

    `interactions` maps two attributes, by position, to what each pair of their reported levels
    adds: (respondents, the first's levels, the second's). Every row and column of that averages 0.
    """

    study: Study
    values: Floats
    is_zero_centred: bool = False
    interactions: Mapping[tuple[int, int], Floats] = field(default_factory=dict)
    buyers: "Partworths | None" = None  # if given, summaries take the spread of tastes from them

    @property
    def columns(self) -> list[slice]:
        """Each attribute's columns in `values`."""
        sizes = [len(attribute.reported_levels) for attribute in self.study.attributes]
        return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]

    @property
    def interaction_names(self) -> tuple[tuple[str, str], ...]:
        names = [attribute.name for attribute in self.study.attributes]
        return tuple((names[first], names[second]) for first, second in self.interactions)

    def with_tables(self, tables: Mapping[tuple[int, int], Floats]) -> "Partworths":
        """Add what pairs of levels are worth. A table's averages go to the levels themselves."""
        values, columns, interactions = self.values.copy(), self.columns, {}
        for (first, second), table in tables.items():
            by_first = table.mean(axis=2)
            rest = table - by_first[:, :, None]
            by_second = rest.mean(axis=1)
            values[:, columns[first]] += by_first
            values[:, columns[second]] += by_second
            interactions[first, second] = rest - by_second[:, None, :]
        return replace(self, values=values, interactions=interactions)

    @cached_property
    def matrix(self) -> Floats:
        """`values`, and then each interaction's pairs of levels."""
        tables = (table.reshape(len(table), -1) for table in self.interactions.values())
        return np.hstack([self.values, *tables]) if self.interactions else self.values

    def _pairs_of_levels(self) -> list[tuple[str, str, str, str]]:
        attributes = self.study.attributes
        return [
            (attributes[first].name, one, attributes[second].name, other)
            for first, second in self.interactions
            for one in attributes[first].reported_levels
            for other in attributes[second].reported_levels
        ]

    @property
    def names(self) -> list[str]:
        """Of the columns of `matrix`, such as “Brand: Acme”, “None” and “Brand: Acme × Size: S”."""
        pairs = ["{}: {} × {}: {}".format(*pair) for pair in self._pairs_of_levels()]
        return [*level_names(self.study), *pairs]

    def frame(self) -> pd.DataFrame:
        """The table by respondent id."""
        return pd.DataFrame(self.matrix, self.study.respondents, self.names)

    def loadings(self, offers: Floats) -> Floats:
        """(offers, columns of `matrix`): how much of each goes into an offer's utility.

        A place that is `NOT_SHOWN` adds nothing.
        """
        levels = [
            level_loadings(attribute, places) * (places != NOT_SHOWN)[:, None]
            for attribute, places in zip(self.study.attributes, offers.T, strict=True)
        ]
        none = np.zeros((len(offers), int(self.study.has_none)))
        pairs = (
            (levels[first][:, :, None] * levels[second][:, None, :]).reshape(len(offers), -1)
            for first, second in self.interactions
        )
        return np.hstack([*levels, none, *pairs])

    def of_offers(self, offers: Floats) -> Floats:
        """(respondents, offers) utilities"""
        return self.matrix @ self.loadings(offers).T

    def row_loadings(self, design: Design, rows: slice) -> Floats:
        """The `loadings` of some of a design's rows, None included."""
        loadings = self.loadings(design.codes[rows].astype(np.float64))
        if design.has_none:
            loadings[:, self.values.shape[1] - 1] = design.is_none[rows]
        return loadings

    def of_rows(self, design: Design) -> Floats:
        """The utility of every row of a design that has the same respondents."""
        owners = np.repeat(design.task_respondents, design.task_sizes)
        utilities = np.empty(len(owners))
        for first in range(0, len(owners), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            loadings = self.row_loadings(design, rows)
            utilities[rows] = np.einsum("ij,ij->i", loadings, self.matrix[owners[rows]])
        return utilities

    def scaled(self, factors: float | Floats) -> "Partworths":
        """Times one factor, or one for each respondent."""
        by_row = np.reshape(factors, (-1, 1))
        tables = {pair: table * by_row[:, None] for pair, table in self.interactions.items()}
        return replace(self, values=self.values * by_row, interactions=tables)

    def _ranges(self) -> Floats:
        """The best level's partworth minus the worst's, (respondents, attributes)."""
        return np.column_stack([np.ptp(self.values[:, own], axis=1) for own in self.columns])

    def indifferent(self) -> Flags:
        """Who prefers no level to another, like some who always chose None.

        They have no zero-centred diffs and no importances, and averages of those skip them.
        """
        return self._ranges().max(axis=1) == 0

    def zero_centred(self) -> "Partworths":
        """Zero-centred diffs: attributes centred, and each person's mean range scaled to 100.

        None moves with the centring, so that it keeps its distance from every product. Someone who
        nearly always chose None has tiny ranges, which would blow their None up to thousands. So
        None is scaled as if nobody's mean range were under half the median.
        """
        values = self.values.copy()
        for columns in self.columns:
            centre = values[:, columns].mean(axis=1)
            values[:, columns] -= centre[:, None]
            if self.study.has_none:
                values[:, -1] -= centre
        mean_range = self._ranges().mean(axis=1)
        mean_range[mean_range == 0] = np.nan
        if self.study.has_none and np.isfinite(mean_range).any():
            values[:, -1] *= np.minimum(2 * mean_range / np.nanmedian(mean_range), 1)
        buyers = self.buyers and self.buyers.zero_centred()
        centred = replace(self, values=values, is_zero_centred=True, buyers=buyers)
        return centred.scaled(100 / mean_range)

    def importances(self) -> pd.DataFrame:
        """Each attribute's share of a respondent's total range, in percent."""
        ranges = self._ranges()
        ranges[self.indifferent()] = np.nan
        return pd.DataFrame(
            100 * ranges / ranges.sum(axis=1, keepdims=True),
            index=self.study.respondents,
            columns=[attribute.name for attribute in self.study.attributes],
        )

    def slopes(self) -> pd.DataFrame:
        """Utility per unit of each linear attribute."""
        slopes = {
            attribute.name: np.diff(self.values[:, columns])[:, 0] / np.ptp(attribute.values)
            for attribute, columns in zip(self.study.attributes, self.columns, strict=True)
            if attribute.linear and attribute.values
        }
        return pd.DataFrame(slopes, index=self.study.respondents)

    def _described(
        self, figures: Callable[["Partworths"], Floats], people: Flags | None
    ) -> pd.DataFrame:
        table = describe(self.study, figures(self), people).drop(columns="median")
        if self.buyers:
            per_person = len(self.buyers.values) // len(self.values)
            among = None if people is None else np.tile(people, per_person)
            spread = describe(self.buyers.study, figures(self.buyers), among)
            table[["sd", "low", "high"]] = spread[["sd", "low", "high"]]
        return table

    def summary(self, people: Flags | None = None) -> pd.DataFrame:
        """`levels_of` the study, with each one's `mean`, `sd`, `low` and `high`; see `describe`."""
        return levels_of(self.study).join(self._described(lambda each: each.values, people))

    def importance_summary(self, people: Flags | None = None) -> pd.DataFrame:
        """Each `attribute`, with the same figures of its importance."""
        figures = self._described(lambda each: each.importances().to_numpy(), people)
        return pd.DataFrame({"attribute": [a.name for a in self.study.attributes]}).join(figures)

    def interaction_summary(self) -> pd.DataFrame:
        """The weighted mean `effect` of each pair of levels; the strongest come first."""
        effects = describe(self.study, self.matrix[:, self.values.shape[1] :])["mean"].to_numpy()
        index = pd.MultiIndex.from_tuples(self._pairs_of_levels(), names=PAIR_INDEX)
        return pd.DataFrame({"effect": effects}, index).sort_values(
            "effect", key=abs, ascending=False
        )


def _weights(study: Study, people: Flags | None) -> Floats:
    weights = study.weights_or_ones
    return weights if people is None else np.where(people, weights, 0.0)


def describe(study: Study, values: Floats, people: Flags | None = None) -> pd.DataFrame:
    """Each column's weighted `mean`, `sd`, `median`, `low` and `high` decile, over some people."""
    weights = _weights(study, people)
    counted = (weights > 0) & ~np.isnan(values).any(axis=1)
    if not counted.any():
        return pd.DataFrame(np.nan, range(values.shape[1]), ["mean", "sd", "median", "low", "high"])
    values, weights = values[counted], weights[counted]
    mean = np.average(values, axis=0, weights=weights)
    sd = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
    low, median, high = np.quantile(
        values, _QUANTILES, axis=0, weights=weights, method="inverted_cdf"
    )
    return pd.DataFrame({"mean": mean, "sd": sd, "median": median, "low": low, "high": high})


def effective_base(study: Study, people: Flags | None = None) -> float:
    """The number of unweighted respondents that would give the same precision."""
    weights = _weights(study, people)
    return float(weights.sum() ** 2 / (weights @ weights))


def _span(numbers: pd.Series) -> str:
    ends = dict.fromkeys(map(float, (numbers.min(), numbers.max())))
    return " to ".join(np.format_float_positional(x, 7, fractional=False, trim="-") for x in ends)


def groups(study: Study, segment: str) -> dict[str, Flags]:
    """The people in each of a segment's groups; numbers are cut into quarters.

    A group without any weight is left out.
    """
    column = study.segments[segment]
    if isinstance(column.dtype, pd.CategoricalDtype):
        members = {label: (column == label).to_numpy() for label in column.cat.categories}
    else:
        quarters = np.searchsorted(column.quantile([0.25, 0.5, 0.75]), column)
        bands = [(quarters == quarter) & column.notna().to_numpy() for quarter in range(4)]
        members = {_span(column[band]): band for band in bands}
    members[BLANK_LABEL] = members.get(BLANK_LABEL, False) | column.isna().to_numpy()
    return {label: people for label, people in members.items() if _weights(study, people).any()}


def group_of(study: Study, segment: str, group: str) -> Flags:
    """The people in one group, which the analyst names in any letter case."""
    columns = {name.casefold(): name for name in study.segments.columns}
    if segment.casefold() not in columns:
        known = ", ".join(columns.values()) or "none"
        raise InputError(f"There is no segment “{segment}”; the segments are: {known}.")
    members = groups(study, columns[segment.casefold()])
    by_spelling = {label.casefold(): people for label, people in members.items()}
    if group.casefold() not in by_spelling:
        raise InputError(f"“{segment}” has no group “{group}”; it has {', '.join(members)}.")
    return by_spelling[group.casefold()]
