"""Planted random responders in simulated studies: how many are caught, and who else is lost."""

from collections.abc import Callable
from functools import partial
from itertools import product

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

SHARES, SEEDS, CUTS = (0.15, 0), range(100, 105), (None, 0.95)
STUDIES: dict[str, Callable[..., Simulated]] = {
    "Cameras, 16 tasks": partial(camera_study, respondents=300),
    "Streaming, 10 tasks": streaming_study,
    "Paper, low noise, 10 tasks": partial(paper_study, respondents=300),
    "Paper, high noise, 10 tasks": partial(paper_study, respondents=300, beta=0.5, ignored=6),
}


def main() -> None:
    cuts = ("Default" if cut is None else f"Cut {cut:.0%}" for cut in CUTS)
    header(["Study", "Planted", *(f"{cut}: caught, lost" for cut in cuts), "Seconds"])
    for (name, make), share in product(STUDIES.items(), SHARES):
        shares, times = [], []
        for seed in SEEDS:
            table, planted = with_random_responders(make(seed=seed).table, share, seed=seed + 1)
            seconds, flags = timed(partial(flag_respondents, read_study(table)))
            good = flags.study.n_respondents - len(planted)
            flagged = [set(flags.flagged(["random"], cut)) for cut in CUTS]
            shares.append(
                [(len(x & planted) / (len(planted) or 1), len(x - planted) / good) for x in flagged]
            )
            times.append(seconds)
        row(
            name,
            f"{share:.0%}",
            *(f"{f'{a:.0%}' if share else '–'}, {b:.1%}" for a, b in np.mean(shares, axis=0)),
            f"{np.median(times):.1f}",
        )


if __name__ == "__main__":
    main()
