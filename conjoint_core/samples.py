"""The studies that ship with the dashboard. `python -m conjoint_core.samples` writes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from conjoint_core.rating_simulation import hotel_reviews, intent_ratings, snack_ratings
from conjoint_core.resources import ROOT
from conjoint_core.simulation import (
    Simulated,
    camera_study,
    menu_study,
    paper_study,
    streaming_study,
)


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    file_name: str
    make: Callable[..., Simulated]

    @property
    def path(self) -> Path:
        return ROOT / "sample_data" / self.file_name

    def as_csv(self) -> str:
        return self.make().table.to_csv(index=False, lineterminator="\n")


SAMPLES = (
    Sample(
        "Streaming plans (simulated)",
        "300 people, with prices, a None option, segments and weights.",
        "simulated_streaming.csv",
        streaming_study,
    ),
    Sample(
        "Digital cameras (simulated)",
        "125 people and the attributes of the paper's camera study; the answers are invented.",
        "simulated_cameras.csv",
        camera_study,
    ),
    Sample(
        "Set menus, with interactions (simulated)",
        "250 people for whom the drink must suit the dish. The default SVM finds that.",
        "simulated_menus.csv",
        menu_study,
    ),
    *(
        Sample(
            f"Paper: {noise} noise, {sparsity} sparsity (simulated)",
            f"200 people who each care little about {ignored} of 10 attributes, as in the paper.",
            f"simulated_paper_{noise}_noise_{sparsity}_sparsity.csv",
            partial(paper_study, beta=beta, ignored=ignored),
        )
        for noise, beta in (("low", 2.0), ("high", 0.5))
        for sparsity, ignored in (("low", 2), ("high", 6))
    ),
)


RATING_SAMPLES = (
    Sample(
        "Snack bars, 1 to 7 (simulated)",
        "60 people with different tastes, who each rated 15 bars.",
        "simulated_snack_ratings.csv",
        snack_ratings,
    ),
    Sample(
        "Purchase intent, in words (simulated)",
        "60 people who each said of 12 snack bars whether they would buy them.",
        "simulated_purchase_intent.csv",
        intent_ratings,
    ),
    Sample(
        "Hotel stars (simulated)",
        "1,000 reviews without respondents. One effect is curved, so try the Gaussian kernel.",
        "simulated_hotel_stars.csv",
        hotel_reviews,
    ),
)


def template() -> bytes:
    """A small simulated file in the layout that `read_study` expects."""
    table = streaming_study(respondents=4).table
    return table[table["task"] <= 4].to_csv(index=False).encode()


def ratings_template() -> bytes:
    """A small simulated file in the layout that `read_ratings` expects."""
    return snack_ratings(respondents=4, profiles=9).table.to_csv(index=False).encode()


if __name__ == "__main__":
    for sample in (*SAMPLES, *RATING_SAMPLES):
        sample.path.write_text(sample.as_csv(), encoding="utf-8", newline="")
