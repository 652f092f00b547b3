"""Taking files into a tab's project. Whatever fails or needs an answer waits as a draft."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from conjoint_core import InputError, QuestionError
from conjoint_core.project import Project, open_project
from conjoint_core.project.reading import RatingReading, Reading
from conjoint_core.reading.files import Upload, lone_project
from conjoint_core.reading.options import Options
from pages.session.tab import Draft, Tab


@dataclass(frozen=True)
class Loader:
    """For the tab's choices, or for its ratings."""

    tab: Tab
    kind: type[Reading[Any]]

    @property
    def loaded(self) -> Reading[Any] | None:
        project = self.tab.project
        return project.ratings if self.kind is RatingReading else project.choices

    @property
    def draft(self) -> Draft | None:
        return self.tab.drafts.get(self.kind)

    @property
    def latest(self) -> Reading[Any] | None:
        """The reading that the analyst is working on."""
        return self.draft.reading if self.draft else self.loaded

    def add(self, uploads: Sequence[Upload]) -> None:
        """Read new files. If they are no study by themselves, they may complete the last ones."""
        if saved := lone_project(uploads):
            self._open(saved)
            return
        alone = self.kind.of(_named_apart(uploads))
        failed = self.latest if self.latest and self.latest.problem else None
        for earlier in filter(None, (failed, self.loaded)):
            for new in _ways_to_add(earlier, alone):
                if together := _together(earlier, new):
                    if self.tab.project.continues_with(together):
                        self._wait(Draft(together, alone=new))
                    else:
                        self._take(together)
                    return
        self._take(alone)

    def amend(self, **changes: Any) -> None:
        """Read the latest files again with some options changed."""
        if reading := self.latest:
            self._take(reading.amended(**changes), "a correction to the reading")

    def remove(self, name: str) -> None:
        if reading := self.latest:
            self._take(reading.without_file(name), f"removing {name}")

    def join(self) -> None:
        """Answer that the new files belong to the loaded study."""
        if (draft := self.draft) and draft.alone:
            self._take(draft.reading, f"adding {draft.alone.name}")

    def separate(self) -> None:
        """Answer that they are the first files of another study."""
        if (draft := self.draft) and draft.alone:
            self._take(draft.alone)

    def accept(self) -> None:
        """Answer that they may replace unsaved work."""
        if draft := self.draft:
            self._load(draft)

    def discard(self) -> None:
        self.tab.drafts.pop(self.kind, None)

    def _wait(self, draft: Draft) -> None:
        self.tab.drafts[self.kind] = draft

    def _open(self, saved: Upload) -> None:
        try:
            project = open_project(saved)
        except InputError as problem:
            self._wait(Draft(self.kind((saved,), Options(), problem=problem)))
            return
        draft = Draft(self.kind((saved,), Options()), opened=project)
        if self.tab.has_unsaved_work:
            self._wait(draft)
        else:
            self._load(draft)

    def _take(self, reading: Reading[Any], decision: str = "") -> None:
        rated = self.kind is RatingReading
        unsaved = self.tab.has_unsaved_rating_work if rated else self.tab.has_unsaved_choice_work
        if reading.problem:
            self._wait(Draft(reading))
        elif self.tab.project.continues_with(reading):
            self._read_again(reading, decision)
        elif unsaved:
            self._wait(Draft(reading))
        else:
            self._load(Draft(reading))

    def _read_again(self, reading: Reading[Any], decision: str) -> None:
        try:
            self.tab.decide(decision, lambda project: project.with_reading(reading))
        except InputError as problem:  # the excluded may now be everybody
            self._wait(Draft(replace(reading, data=None, problem=problem)))
        else:
            self.discard()

    def _load(self, draft: Draft) -> None:
        tab, reading = self.tab, draft.reading

        def loaded(project: Project) -> Project:
            return draft.opened or project.with_reading(reading)

        tab.decide(f"opening {reading.name}", loaded)
        self.discard()
        if draft.opened:
            tab.drafts.clear()
            tab.note_saved(draft.opened)
        elif reading.options == Options():
            rated = self.kind is RatingReading
            tab.note_replaceable(
                tab.project.rating_decisions if rated else tab.project.choice_decisions
            )


def _named_apart(uploads: Sequence[Upload], taken: Sequence[str] = ()) -> list[Upload]:
    """Number files that have one name, as those from two folders can. Names are all we know."""
    names, renamed = set(taken), []
    for upload in uploads:
        path, name, number = PurePath(upload.name), upload.name, 1
        while name in names:
            number += 1
            name = f"{path.stem} ({number}){path.suffix}"
        names.add(name)
        renamed.append(Upload(name, upload.content))
    return renamed


def _ways_to_add(earlier: Reading[Any], new: Reading[Any]) -> Iterator[Reading[Any]]:
    """A file with an earlier one's name replaces it; or else it may belong beside it."""
    yield new
    if new.may_complete(earlier) and not set(new.files).isdisjoint(earlier.files):
        yield new.of(_named_apart(new.uploads, earlier.files))


def _together(earlier: Reading[Any], new: Reading[Any]) -> Reading[Any] | None:
    """The files of both, if the new ones need the earlier and fit with them."""
    if not new.may_complete(earlier):
        return None
    together = earlier.with_files(new.uploads)
    if together.problem is None or isinstance(together.problem, QuestionError):
        return together
    return None
