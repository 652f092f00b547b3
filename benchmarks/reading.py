"""Reading: every example export against its expected reading, a million rows, and refusals."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.common import arguments, header, row, timed
from conjoint_core import InputError, LinearSVM, QuestionError, Study, limits, read_study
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


def refused(path: Path) -> bool:
    with suppress(InputError):
        read_study(path)
        return False
    return True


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
        header(["Past the limit on", "Refused", "Seconds"])
        start = b"id,task,chosen,brand\n"
        contents = {
            "Bytes": start + bytes(limits.FILE_MEGABYTES * 10**6),
            "Rows": start + b"1,1,1,a\n1,1,0,b\n" * (limits.ROWS * 6 // 10),
            "Levels": start
            + b"".join(b"%d,1,%d,x%d\n" % (k // 2, k % 2, k % 5000) for k in range(10**6)),
            "Alternatives": start
            + b"".join(b"%d,1,%d,x%d\n" % (k // 500, k % 500 == 0, k % 9) for k in range(10**6)),
        }
        for name, content in contents.items():
            path.write_bytes(content)
            seconds, stopped = timed(partial(refused, path))
            row(name, "yes" if stopped else "NO", f"{seconds:.1f}")


if __name__ == "__main__":
    main()
