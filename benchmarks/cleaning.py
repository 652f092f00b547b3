"""Planted random responders in simulated studies: how many are caught, and who else is lost."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.common import header, row, timed
from conjoint_core import flag_respondents, read_study
from conjoint_core.simulation import (
    Simulated,
    camera_study,
    paper_study,
    streaming_study,
    with_random_responders,
)

SHARE, SEEDS, CUTS = 0.15, range(100, 105), (0.95, 0.8, 0.5)
STUDIES: dict[str, Callable[..., Simulated]] = {
    "Cameras, 16 tasks": partial(camera_study, respondents=300),
    "Streaming, 10 tasks": streaming_study,
    "Paper, low noise, 10 tasks": partial(paper_study, respondents=300),
    "Paper, high noise, 10 tasks": partial(paper_study, respondents=300, beta=0.5, ignored=6),
}


def main() -> None:
    header(["Study", *(f"Cut {cut:.0%}: caught, lost" for cut in CUTS), "Seconds"])
    for name, make in STUDIES.items():
        shares, times = [], []
        for seed in SEEDS:
            table, planted = with_random_responders(make(seed=seed).table, SHARE, seed=seed + 1)
            seconds, flags = timed(partial(flag_respondents, read_study(table)))
            good = flags.study.n_respondents - len(planted)
            flagged = [set(flags.flagged(["random"], cut)) for cut in CUTS]
            shares.append(
                [(len(x & planted) / len(planted), len(x - planted) / good) for x in flagged]
            )
            times.append(seconds)
        row(
            name,
            *(f"{a:.0%}, {b:.0%}" for a, b in np.mean(shares, axis=0)),
            f"{np.median(times):.1f}",
        )


if __name__ == "__main__":
    main()
