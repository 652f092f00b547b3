"""Reading: every example export against its expected reading, and a million rows."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.common import arguments, header, row, timed
from conjoint_core import LinearSVM, QuestionError, Study, read_study
from conjoint_core.simulation import paper_study, streaming_study

MODEL = LinearSVM(C=1, theta=4)


def read(folder: Path, files: str) -> tuple[Study, bool]:
    """The study, and whether it took the first answer to a question."""
    paths = [folder / name for name in files.split()]
    try:
        return read_study(paths), False
    except QuestionError as asked:
        return read_study(paths, **{asked.option: next(iter(asked.answers))}), True


def examples(folder: Path) -> None:
    """`expected.csv` lists files, their counts, and a file that must give the same objective."""
    right, asking = 0, []
    listed = pd.read_csv(folder / "expected.csv", dtype=str, keep_default_na=False)
    for expected in listed.to_dict("records"):
        study, asked = read(folder, expected["files"])
        found = study.summary()
        found |= {
            "choices": " ".join(map(str, found["choices"])),
            "attributes": len(study.attributes),
        }
        agrees = all(str(found[key]) == (expected.get(key) or str(found[key])) for key in found)
        twin = read(folder, expected["same_as"])[0] if expected["same_as"] else study
        first, second = (MODEL.fit(each).objective or 0.0 for each in (study, twin))
        right += agrees and abs(first - second) <= 1e-9 * first
        asking += [expected["files"]] * asked
    print(f"Read as expected: {right} of {len(listed)}. Asked a question: {', '.join(asking)}.")


def main() -> None:
    examples(arguments(__doc__).parse_args().data)
    tables = {
        "10 text attributes": paper_study(respondents=27_778).table,
        "Prices, None, segments, weights": streaming_study(respondents=20_834).table,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.csv"
        header(["A million rows", "MB", "Ours, s", "pandas.read_csv as text, s", "Ratio"])
        for name, table in tables.items():
            table.to_csv(path, index=False)
            ours, _ = timed(partial(read_study, path), 3, budget=10)
            theirs, _ = timed(partial(pd.read_csv, path, dtype=str, keep_default_na=False), 3, 10)
            size = f"{path.stat().st_size / 1e6:.0f}"
            row(name, size, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
