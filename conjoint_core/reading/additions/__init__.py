"""Further files that add to a long table: names of levels, products, or facts about respondents."""

from dataclasses import replace

from conjoint_core.errors import InputError
from conjoint_core.reading.additions import catalogue, labels, respondents
from conjoint_core.reading.candidates import Candidate, choose
from conjoint_core.reading.formats import att
from conjoint_core.reading.layouts.person_rows import without_extra_headers
from conjoint_core.reading.options import NO_CATALOGUE, Options
from conjoint_core.reading.roles import keys, names
from conjoint_core.reading.roles.role import Role
from conjoint_core.reading.tables.column import Column
from conjoint_core.reading.tables.table import Table


def add(long: Table, other: Table, options: Options, *, may_be_a_copy: bool) -> Table:
    """The long table with what the other says. A spare sheet that fits nowhere gets a note.

    A sheet that `may_be_a_copy` of the study has the same ids, but is not about the respondents.
    """
    if att.is_att(other.name):
        return labels.apply_list(long, other)
    joined = labels.apply(long, other)
    if joined is None and not other.is_hidden:
        joined = _join(long, other, options, may_be_a_copy)
    if joined is not None:
        return joined
    if other.is_spare:
        return long.with_notes(f"{other.name} was not used.")
    raise InputError(
        f"{other.name} does not fit with {long.name}. A further file must have the same columns; "
        "or a column of level names for each attribute; or a row for each respondent or each "
        "product, with the same ids."
    )


def _join(long: Table, other: Table, options: Options, may_be_a_copy: bool) -> Table | None:
    """Join a table whose ids are those of products, or of respondents. Both may count 1, 2, 3."""
    roles = keys.given_roles(long, options.roles, strict=False)
    keys.find_keys(roles)
    ids, about = roles.all(Role.RESPONDENT)[0], without_extra_headers(other)
    candidates: list[Candidate[catalogue.Match | Column]] = []
    if not may_be_a_copy and (key := respondents.id_column(ids, about)):
        is_named = key.name.casefold() == ids.name.casefold() or names.suggests(
            key.name, Role.RESPONDENT, weak=False
        )
        points = (4 if is_named else 0) + (2 if len(key.values) == len(ids.values) else 0)
        if names.mentions(key.name, names.PRODUCT_WORDS) and not is_named:
            points -= 2
        candidates.append(Candidate(key, points, NO_CATALOGUE, "It describes the respondents"))
    for match in catalogue.matches(roles, other):
        if match.points >= 4 or not other.is_spare:
            meaning = f"It describes the products in “{match.shown.name}”"
            candidates.append(Candidate(match, match.points, match.shown.name, meaning))
    given = [c for c in candidates if c.value.casefold() == (options.catalogue or "").casefold()]
    if not candidates:
        return None
    chosen = choose(given or candidates, f"What do the rows of {other.name} describe?", "catalogue")
    if isinstance(chosen, catalogue.Match):
        return catalogue.join(long, other, chosen)
    if given:
        long = replace(
            long, origin=replace(long.origin, applied=long.origin.applied | {"catalogue"})
        )
    return respondents.join(long, ids, about, chosen)
