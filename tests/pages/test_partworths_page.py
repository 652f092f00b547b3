"""The Partworths page."""

import numpy as np

from conjoint_core.models import MODELS
from tests.support.pages import checked, choose, decide, go, press, project, says


def prices_of_one_respondent(app):
    go(app, "partworths").button_group(key="partworth-view").set_value("One respondent")
    table = checked(app).dataframe[0].value
    return table[table.index.str.startswith("Monthly price")].iloc[:, 0].to_numpy()


def test_an_order_is_suggested_for_the_price_and_not_imposed(loaded):
    decide(loaded, lambda now: now.with_model(MODELS["svm"]).with_hand_set({"C": 1, "theta": 0}))
    assert says(go(loaded, "partworths"), "seem to prefer a higher Monthly price")
    assert not project(loaded).orders
    press(loaded, "Hold everyone to “cheaper is better”")
    assert project(loaded).orders == {"Monthly price": -1}
    assert says(loaded, "Held in order")
    assert not says(loaded, "seem to prefer")


def test_an_order_from_the_data_page_holds_in_a_respondents_table(loaded):
    assert (np.diff(prices_of_one_respondent(loaded)) < 0).any()
    choose(go(loaded, "data"), "The order of Monthly price", 1)
    prices = prices_of_one_respondent(loaded)
    assert len(prices) == 5
    assert (np.diff(prices) >= 0).all()


def test_only_hierarchical_bayes_offers_unscaled_means(loaded):
    def downloads():
        return [button.label for button in go(loaded, "partworths").get("download_button")]

    assert "Download them unscaled" not in downloads()
    decide(loaded, lambda now: now.with_model(MODELS["hb"]))
    assert "Download them unscaled" in downloads()
