"""Learning when each attribute applies, from the products that leave it empty.

An attribute is *alternative-specific* if a parent says exactly which products have it. The parent
is another attribute, or else the position in the task, which then becomes an attribute itself.
Empty cells that no parent explains mean “without this feature”, and stay a level.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conjoint_core.arrays import Flags, Integers, starts_of
from conjoint_core.data.design import BLANK_LABEL, Condition
from conjoint_core.errors import InputError
from conjoint_core.reading.options import ALWAYS
from conjoint_core.reading.roles.role import ALTERNATIVES, Role, Roles
from conjoint_core.reading.tables import groups
from conjoint_core.reading.tables.column import BLANK, Column

POSITION = "Position in the task"  # the name of that attribute

_NOT_APPLICABLE = {"", "n/a", "na", "n.a.", "-", "–", "—", "not applicable", "does not apply"}
_ENOUGH = 20  # products without the attribute, beside some that have it
_ROWS_FOR_A_LEVEL = 5  # of a parent, on average
_MOST_POSITIONS = 30
_GLANCE = 5_000  # rows, which rule out most parents


class Dependence(NamedTuple):
    parent: Column
    levels: Flags  # for each of the parent's labels, whether products with it have the attribute

    @property
    def rows(self) -> Flags:
        return self.levels[self.parent.codes]

    @property
    def condition(self) -> Condition:
        labels = [
            self.parent.labels[code] or BLANK_LABEL for code in np.flatnonzero(self.levels).tolist()
        ]
        return Condition(self.parent.name, tuple(labels))


class Products:
    """A study's attribute columns, before anything is made of their empty cells."""

    def __init__(
        self,
        roles: Roles,
        columns: Sequence[Column],
        rows: Integers,
        is_none: Flags,
        task_starts: Integers,
    ) -> None:
        self._roles, self._rows, self._is_none, self._starts = roles, rows, is_none, task_starts
        self._columns = {column.name: column for column in columns}

    def dependences(self, given: Mapping[str, str]) -> dict[str, Dependence]:
        """By attribute. `given` has the analyst's word: a parent's name, “position” or “always”.

        Next comes what a project stored, so that its choices stay as they were saved.
        """
        table = self._roles.table
        if unknown := [name for name in given if name not in table.columns and name != POSITION]:
            raise InputError(
                f"There is no attribute “{unknown[0]}” that could apply to some products only; "
                f"there are {', '.join(self._columns)}."
            )
        known = {*table.columns, POSITION, ALWAYS}
        stored = {name: parent for name, parent in table.origin.applies.items() if parent in known}
        given = {**stored, **given}
        dependences = {}
        for name, column in self._columns.items():
            if given.get(name) == ALWAYS:
                continue
            parent = self._named(given[name]) if name in given else None
            dependence = self._as_told(column, parent) if parent else self._learnt(column)
            if dependence:
                dependences[name] = dependence
                _refuse_circles(name, dependences)
        return dependences

    def _is_linear(self, column: Column) -> bool:
        return self._roles.of.get(column.name) == Role.LINEAR

    def _positions(self) -> Column:
        """Each product's alternative as the file names it, or else counted within its task."""
        column = self._roles.one(*ALTERNATIVES)
        if column and len(column.values) <= _MOST_POSITIONS:
            column = self._roles.table.ordered(column.take(self._rows))
        else:
            products = starts_of(~self._is_none)
            before = np.repeat(products[self._starts[:-1]], np.diff(self._starts))
            column = Column.numbers(POSITION, products[1:] - before).in_id_order()
        labels = [f"Option {label}" if label.isdecimal() else label for label in column.labels]
        return Column.of(POSITION, np.where(self._is_none, BLANK, column.codes), labels)

    def _named(self, name: str) -> Column | None:
        """The parent of this name; None for a column that is no attribute in this reading."""
        if name in self._columns:
            if self._is_linear(self._columns[name]):
                raise InputError(f"“{name}” is linear, so no attribute can depend on its levels.")
            return self._columns[name]
        if name in (POSITION, "position") or self._roles.of.get(name) == Role.ALTERNATIVE:
            return self._positions()
        if name in self._roles.table.columns:
            return None
        raise InputError(
            f"An attribute cannot depend on “{name}”. Name one of {', '.join(self._columns)}; or "
            f"“position”; or “{ALWAYS}”."
        )

    def _lacking(self, column: Column, parent: Column, fillers: Flags) -> Dependence | None:
        """The dependence, if the products at some of the parent's levels have only fillers."""
        products = ~self._is_none
        shown = np.bincount(parent.codes[products], minlength=len(parent.labels)) > 0
        filled = np.bincount(parent.codes[products & ~fillers], minlength=len(shown)) > 0
        if not filled.any() or not (shown & ~filled).any():
            return None
        return Dependence(parent, filled)

    def _as_told(self, column: Column, parent: Column) -> Dependence:
        """It does not apply where it is always empty; or else always 0; or else never varies."""
        some_value = np.zeros(len(parent.labels), dtype=np.int64)
        some_value[parent.codes[~self._is_none]] = column.codes[~self._is_none]
        for fillers in (_empty(column), _zero(column), column.codes == some_value[parent.codes]):
            if dependence := self._lacking(column, parent, fillers):
                return dependence
        raise InputError(
            f"“{column.name}” cannot depend on “{parent.name}”: it must vary at some levels of "
            "that, and be empty or always the same at the others. Name another attribute."
        )

    def _learnt(self, column: Column) -> Dependence | None:
        fillers = _empty(column) & ~self._is_none
        are_zeros = not fillers.any() and not self._is_linear(column)  # as Sawtooth writes it
        if are_zeros:
            fillers = _zero(column) & ~self._is_none
        if not fillers.any():
            return None
        filled = ~fillers & ~self._is_none
        if len(column.take(filled).values) < 2:
            return None  # a feature that a product has or lacks

        # A task in which no product has the attribute may be a partial profile, and proves nothing.
        in_use = np.repeat(np.logical_or.reduceat(filled, self._starts[:-1]), np.diff(self._starts))
        lacking = fillers & in_use
        if lacking.sum() < _ENOUGH:
            return None
        if dependence := self._explaining(column, lacking, fillers):
            return dependence
        by_position = self._lacking(column, self._positions(), fillers)
        if by_position is None or (are_zeros and (lacking & by_position.rows).any()):
            return None
        lacking &= ~by_position.rows
        if lacking.sum() < _ENOUGH or not _varies_within(by_position.parent, column):
            return None
        return self._explaining(column, lacking, fillers) or by_position

    def _explaining(self, column: Column, lacking: Flags, fillers: Flags) -> Dependence | None:
        """The dependence on the plainest attribute that tells the `lacking` rows from the rest."""
        parents = [
            parent
            for parent in self._columns.values()
            if parent is not column
            and not self._is_linear(parent)
            and _ROWS_FOR_A_LEVEL * len(parent.values) <= len(parent.codes)
        ]
        first_filled = (~fillers & ~self._is_none)[:_GLANCE]
        for parent in sorted(parents, key=lambda parent: len(parent.values)):
            first = parent.codes[:_GLANCE]
            if np.isin(first[lacking[:_GLANCE]], first[first_filled]).any():
                continue
            dependence = self._lacking(column, parent, fillers)
            if dependence is None or dependence.levels[BLANK] or (lacking & dependence.rows).any():
                continue
            # An attribute that is merely missing from the same products is a sibling.
            is_missing = _empty(parent) | _zero(parent)
            is_sibling = is_missing[lacking].all() and len(parent.take(~is_missing).values) > 1
            if not is_sibling and _varies_within(parent, column):
                return dependence
        return None


def _varies_within(parent: Column, column: Column) -> bool:
    """If not, the column describes a fixed list of products, some of which lack the feature."""
    return bool(groups.disagreeing(parent.codes, column.codes).any())


def _empty(column: Column) -> Flags:
    return column.where(lambda label: label.casefold() in _NOT_APPLICABLE)


def _zero(column: Column) -> Flags:
    return column.where(lambda label: label == "0")


def _refuse_circles(name: str, dependences: Mapping[str, Dependence]) -> None:
    above = dependences[name].parent.name
    while above != name and above in dependences:
        above = dependences[above].parent.name
    if above == name:
        raise InputError(f"“{name}” would depend on itself. Say that it applies “{ALWAYS}”.")
