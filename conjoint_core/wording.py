"""Numbers and lists in sentences."""

from collections.abc import Sequence


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """A count with its noun: “1 task”, “1,200 tasks”. Give a `plural` that does not just add s."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"


def listed(words: Sequence[str]) -> str:
    """“a”, “a and b”, “a, b and c”."""
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def alternatives(words: Sequence[str], most: int = 8) -> str:
    """“a”, “a or b”, “a, b or c”, with the words past the first few only counted."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} others"]
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} or {words[-1]}"


def interactions_sentence(pairs: Sequence[tuple[str, str]]) -> str:
    effects = [f"the effect of {second} depends on {first}" for first, second in pairs]
    return f"The model includes {counted(len(pairs), 'interaction')}: {listed(effects)}."
