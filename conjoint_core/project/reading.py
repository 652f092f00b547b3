"""Some files, the analyst's corrections to how they are read, and what came of that."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar
from uuid import UUID, uuid4

from conjoint_core.data.ratings import Ratings
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError, QuestionError
from conjoint_core.reading import choice_roles, rating_roles
from conjoint_core.reading.additions import respondents
from conjoint_core.reading.building.choices import build_study
from conjoint_core.reading.building.ratings import build_ratings
from conjoint_core.reading.files import Upload, read_tables
from conjoint_core.reading.options import Options
from conjoint_core.reading.roles.role import Role, Roles
from conjoint_core.reading.tables.table import Origin, Table

Data = TypeVar("Data", Study, Ratings)


@dataclass(frozen=True, eq=False)
class Stored:
    """The long table that a project file holds in place of the first files."""

    files: tuple[str, ...]  # their names
    table: Table


@dataclass(frozen=True, eq=False)
class Reading(ABC, Generic[Data]):
    """An attempt to read files, as far as it got. It has either `data` or a `problem`."""

    uploads: tuple[Upload, ...]
    options: Options
    stored: Stored | None = None
    survey: UUID = field(default_factory=uuid4)  # shared by all readings of the same answers
    attempt: UUID = field(default_factory=uuid4)  # of this one alone
    tables: Sequence[Table] = ()
    roles: Roles | None = None
    data: Data | None = None
    problem: InputError | None = None

    @abstractmethod
    def _guess(self, tables: list[Table]) -> Roles: ...

    @abstractmethod
    def _build(self, roles: Roles) -> Data: ...

    @classmethod
    def of(cls, uploads: Sequence[Upload], options: Options | None = None) -> Self:
        return cls(tuple(uploads), options or Options())._read()

    @classmethod
    def of_stored(cls, stored: Stored, options: Options) -> Self:
        """Nothing is guessed again, so a stored table keeps the meaning that it was saved with."""
        table = stored.table
        roles = Roles(table, {name: Role(role) for name, role in table.origin.roles.items()})
        reading = cls((), options, stored, tables=[table], roles=roles)
        return replace(reading, data=reading._build(roles))

    def _read(self, tables: Sequence[Table] = ()) -> Self:
        """Read again, from the files unless their tables are given."""
        reading = replace(self, attempt=uuid4(), tables=(), roles=None, data=None, problem=None)
        try:
            reading = replace(reading, tables=tables or self._tables())
            roles = self._guess(list(reading.tables))
            reading = replace(reading, roles=roles)
            return replace(reading, data=self._build(roles))
        except InputError as problem:
            return replace(reading, problem=problem.with_traceback(None))

    def _tables(self) -> list[Table]:
        if self.stored is None:
            return read_tables(self.uploads, self.options)
        added: list[Table] = read_tables(self.uploads, self.options) if self.uploads else []
        return [self.stored.table, *added]

    @property
    def result(self) -> Data:
        """The data. Raises the problem if there is none."""
        if self.data is None:
            raise self.problem or InputError("No file was read.")
        return self.data

    @property
    def origin(self) -> Origin:
        return self.roles.table.origin if self.roles else Origin()

    @property
    def table_notes(self) -> tuple[str, ...]:
        return self.roles.table.notes if self.roles else ()

    @property
    def files(self) -> tuple[str, ...]:
        earlier: tuple[str, ...] = self.stored.files if self.stored else ()
        return (*earlier, *(upload.name for upload in self.uploads))

    @property
    def name(self) -> str:
        return ", ".join(self.files)

    def amended(self, **changes: Any) -> Self:
        """The same files, read with some options changed. Another sheet is another survey."""
        options = replace(self.options, **changes)
        reading = replace(self, options=options)
        if options == self.options:
            return self
        if options.sheet != self.options.sheet and self.stored is None:
            return replace(reading, survey=uuid4())._read()
        parsing = ("sheet", "encoding", "separator")
        if any(getattr(options, name) != getattr(self.options, name) for name in parsing):
            return reading._read()
        return reading._read(self.tables)

    def may_complete(self, other: "Reading[Data]") -> bool:
        """Whether this failed, and is not merely a faulty table with the other's columns."""
        if self.problem is None or isinstance(self.problem, QuestionError):
            return False
        return not (self.roles and other.roles and self.roles.of.keys() == other.roles.of.keys())

    def with_files(self, uploads: Sequence[Upload]) -> Self:
        """Read these with the others. Each replaces a file of its name."""
        others: Self = self
        for upload in uploads:
            others = others._dropping(upload.name)
        return replace(others, uploads=(*others.uploads, *uploads))._read_with_other_files()

    def can_remove(self, name: str) -> bool:
        """Whether the file's part can be undone; a stored table has its level names for good."""
        is_upload = any(upload.name == name for upload in self.uploads)
        is_joined = self.stored is not None and name in self.stored.table.origin.joined_columns
        return len(self.files) > 1 and (is_upload or is_joined)

    def without_file(self, name: str) -> Self:
        gone = self.origin.joined_columns.get(name, ())
        roles = {column: role for column, role in self.options.roles.items() if column not in gone}
        options = replace(self.options, roles=roles)
        return replace(self._dropping(name), options=options)._read_with_other_files()

    def _dropping(self, name: str) -> Self:
        stored = self.stored
        if stored and name in stored.table.origin.joined_columns:
            files = tuple(file for file in stored.files if file != name)
            stored = Stored(files, respondents.unjoin(stored.table, name))
        uploads = tuple(upload for upload in self.uploads if upload.name != name)
        return replace(self, uploads=uploads, stored=stored)

    def _read_with_other_files(self) -> Self:
        """Level names that were typed give way if a file of names came or went."""
        again = self._read()
        if again.problem and self.options.levels:
            return again.amended(levels={})
        return again


class ChoiceReading(Reading[Study]):
    def _guess(self, tables: list[Table]) -> Roles:
        return choice_roles(tables, self.options)

    def _build(self, roles: Roles) -> Study:
        return build_study(roles, self.options)


class RatingReading(Reading[Ratings]):
    def _guess(self, tables: list[Table]) -> Roles:
        return rating_roles(tables, self.options)

    def _build(self, roles: Roles) -> Ratings:
        return build_ratings(roles, self.options)
