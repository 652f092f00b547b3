"""An attribute's order holds in every result."""

import itertools

import numpy as np
import pytest

from conjoint_core import (
    AdaptiveSVM,
    Best,
    InputError,
    KernelSVM,
    LinearSVM,
    assess,
    estimate,
    read_study,
)
from conjoint_core.models.svm.kernel_fit import ORDER_ON_AVERAGE
from conjoint_core.results.orders import reversals
from tests.support.crowds import SLOPES_BY_BRAND, study_of, table_of, tastes_of

LOOSE = LinearSVM(C=4, theta=1)


@pytest.mark.parametrize("model", [LOOSE, AdaptiveSVM(theta=16), Best(), KernelSVM()], ids=str)
def test_nobody_likes_a_higher_price_more(model):
    study = study_of(tastes_of(40))
    free, held = (estimate(each, model) for each in (study, study.with_orders({"Price": -1})))
    assert reversals(free.buyers, 1, -1).any()
    assert not reversals(held.utilities, 1, -1).any()
    assert not reversals(held.buyers, 1, -1).any()
    others = [name for name in free.fit.partworths if not name.startswith("Price")]
    np.testing.assert_allclose(held.fit.partworths[others], free.fit.partworths[others], atol=1e-6)


def test_hit_rates_are_those_of_the_ordered_partworths():
    study = study_of(tastes_of(200))
    held = study.with_orders({"Price": -1})
    free, ordered = (assess(each, LOOSE, 4).holdout for each in (study, held))
    partworths = LOOSE.fit(held.select(held.task_numbers < 6)).by_level()
    np.testing.assert_allclose(ordered.utilities, partworths.of_rows(ordered.study), atol=1e-6)
    assert ordered.rlh() > free.rlh()


@pytest.mark.parametrize("role", ["levels", "linear"])
def test_orders_hold_in_every_product_under_interactions(role):
    table = table_of(tastes_of(40), interactions=SLOPES_BY_BRAND)
    study = read_study(table, roles={"Price": role})
    model = AdaptiveSVM(interactions=(("Brand", "Price"), ("Price", "Pack")))
    offers = np.array(list(itertools.product(range(4), range(4), range(2))), float)

    def largest_rises(partworths):
        utilities = partworths.of_offers(offers).reshape(-1, 4, 4, 2)
        return [np.diff(utilities, axis=axis).max() for axis in (2, 3)]

    assert min(largest_rises(estimate(study, model).buyers)) > 0.1
    held = estimate(study.with_orders({"Price": -1, "Pack": -1}), model)
    assert max(*largest_rises(held.utilities), *largest_rises(held.buyers)) < 1e-9


@pytest.mark.parametrize(("orders", "message"), [({"Hue": 1}, "Hue"), ({"Catalogue": 2}, "1, -1")])
def test_a_bad_order_is_named(study, orders, message):
    with pytest.raises(InputError, match=message):
        study.with_orders(orders)


def test_a_kernel_says_that_its_order_holds_only_on_average(study):
    assert ORDER_ON_AVERAGE not in KernelSVM().fit(study).notes
    assert ORDER_ON_AVERAGE in KernelSVM().fit(study.with_orders({"Monthly price": -1})).notes
