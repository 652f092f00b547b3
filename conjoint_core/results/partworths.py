"""Individual partworths, and the summaries that analysts read from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from conjoint_core.arrays import Flags, Floats
from conjoint_core.data.study import BLANK_LABEL, Attribute, Study

NONE = "None"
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
    """A row per respondent; a column per reported level, and then None if it was offered."""

    study: Study
    values: Floats
    is_zero_centred: bool = False

    def _blocks(self) -> Iterator[tuple[Attribute, slice]]:
        """Each attribute, with its columns in `values`."""
        first = 0
        for attribute in self.study.attributes:
            end = first + len(attribute.reported_levels)
            yield attribute, slice(first, end)
            first = end

    def frame(self) -> pd.DataFrame:
        """The table by respondent id, with columns named “attribute: level” and “None”."""
        return pd.DataFrame(self.values, self.study.respondents, level_names(self.study))

    def scaled(self, factor: float) -> "Partworths":
        return replace(self, values=self.values * factor)

    def _ranges(self) -> Floats:
        """The best level's partworth minus the worst's, (respondents, attributes)."""
        return np.column_stack(
            [np.ptp(self.values[:, columns], axis=1) for _, columns in self._blocks()]
        )

    def indifferent(self) -> Flags:
        """Who prefers no level to another, like some who always chose None.

        They have no zero-centred diffs and no importances, and averages of those skip them.
        """
        return self._ranges().max(axis=1) == 0

    def zero_centred(self) -> "Partworths":
        """Zero-centred diffs: attributes centred, and each person's mean range scaled to 100.

        None moves with the centring, so that it keeps its distance from every product.
        """
        values = self.values.copy()
        for _, columns in self._blocks():
            centre = values[:, columns].mean(axis=1)
            values[:, columns] -= centre[:, None]
            if self.study.has_none:
                values[:, -1] -= centre
        mean_range = self._ranges().mean(axis=1, keepdims=True)
        values *= 100 / np.where(mean_range > 0, mean_range, np.nan)
        return Partworths(self.study, values, is_zero_centred=True)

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
            for attribute, columns in self._blocks()
            if attribute.linear and attribute.values
        }
        return pd.DataFrame(slopes, index=self.study.respondents)

    def summary(self, people: Flags | None = None) -> pd.DataFrame:
        """`levels_of` the study, with each one's `describe` figures.

        Zero-centring divides by a person's ranges, which are tiny for some who mostly chose
        None. Their None would swamp the mean, even reverse its sign, so the median stands in.
        """
        table = levels_of(self.study).join(describe(self.study, self.values, people))
        if self.is_zero_centred and self.study.has_none:
            last = table.index[-1]
            table.loc[last, ["level", "mean", "sd"]] = (
                f"{NONE} (median)",
                table["median"][last],
                np.nan,
            )
        return table.drop(columns="median")

    def importance_summary(self, people: Flags | None = None) -> pd.DataFrame:
        """Each `attribute`, with the `describe` figures of its importance."""
        importances = self.importances()
        figures = describe(self.study, importances.to_numpy(), people).drop(columns="median")
        return pd.DataFrame({"attribute": importances.columns}).join(figures)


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
