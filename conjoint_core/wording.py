"""Numbers in sentences."""


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """A count with its noun: “1 task”, “1,200 tasks”. Give a `plural` that does not just add s."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"
