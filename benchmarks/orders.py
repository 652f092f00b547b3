"""Ways to hold everyone to “cheaper is better”, by their holdout hit rate on real studies.

Each fifth of the tasks is held out in turn. The default model has its usual settings.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import arguments, header, row
from conjoint_core import AdaptiveSVM, Study, read_study
from conjoint_core.arrays import Floats, starts_of
from conjoint_core.evaluation.metrics import Predictions
from conjoint_core.market.levels import cheaper_is_better
from conjoint_core.market.opening import likeliest_price
from conjoint_core.models.coding import as_partworths, level_utilities
from conjoint_core.models.mixed_logit.population import population_of
from conjoint_core.models.svm.adaptive_svm import covariance_root
from conjoint_core.results.orders import in_order, reversals
from conjoint_core.solvers.svm.linear_svm import Solver
from conjoint_core.threads import parallel_map

MODEL = AdaptiveSVM()


def with_invented_answers(study: Study, index: int, order: int) -> Floats:
    """As Evgeniou, Boussios and Zacharia (2005): everyone also prefers each cheaper level."""
    features, population = MODEL.features(study), population_of(study)
    assert population
    coding, people = features.pairs.coding, study.n_respondents
    columns = as_partworths(coding, study, np.eye(coding.width)).columns[index]
    steps = order * np.diff(level_utilities(coding, study, np.eye(coding.width))[:, columns]).T
    answers = np.split(features[:], features.pairs.respondent_starts[1:-1])
    invented = steps @ covariance_root(population)
    rows = [np.vstack([own, invented]) for own in answers]
    solver = Solver(np.vstack(rows), starts_of(np.array([len(own) for own in rows])))
    assert len(rows) == people
    return features.coefficients(solver.solve(MODEL.C, MODEL.theta, threads=1).partworths)


def hit_rates(study: Study, price: str, fifth: int) -> dict[str, float]:
    index = study.attribute_index(price)
    order, held = cheaper_is_better(study.attributes[index]), study.task_numbers % 5 == fifth
    training, test = study.with_orders({price: order}).select(~held), study.select(held)
    fit = MODEL.fit(training)
    invented = as_partworths(fit.coding, training, with_invented_answers(training, index, order))
    ways = {
        "Free": fit.free_partworths,
        "Isotonic": fit.by_level(),
        "Invented answers, then isotonic": in_order(invented),
    }
    rates = {n: 100 * Predictions(test, p.of_rows(test)).hit_rate().value for n, p in ways.items()}
    return {"Reversals, %": 100 * reversals(fit.free_partworths, index, order).mean(), **rates}


def main() -> None:
    rows = {}
    for path in sorted(arguments(__doc__).parse_args().data.glob("*.csv")):
        study = read_study(path)
        if price := likeliest_price(study):
            fifths = parallel_map(partial(hit_rates, study, price), range(5))
            rows[path.stem] = pd.DataFrame(fifths).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    header(["Study", *table.columns])
    for name, figures in table.iterrows():
        row(name, *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()
