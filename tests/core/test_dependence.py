"""Alternative-specific attributes, conditional prices and pairs that were never shown."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from conjoint_core import InputError, KernelSVM, PooledLogit, design_problems, estimate, read_study
from conjoint_core.data.design import BLANK_LABEL, DOES_NOT_APPLY, Condition
from conjoint_core.data.restrictions import restriction_sentences
from conjoint_core.market import willingness
from conjoint_core.market.contest import Contest
from conjoint_core.market.market import Market
from conjoint_core.market.opening import first_plan
from conjoint_core.market.plan import Product, Scenario, base_case
from conjoint_core.market.search import search
from conjoint_core.market.untested import untested_sentences
from conjoint_core.models import MODELS
from conjoint_core.project import FILE_NAME
from conjoint_core.reading.building.conditions import POSITION
from conjoint_core.report import web_page, workbook
from tests.support.command import as_json
from tests.support.dependent import PRICES, answered, drinks, travel
from tests.support.reports import opened, report_of, texts

PREMIUM = {"Brand": "Premium", "Price": "$8.00", "Pack": "Can"}
RIVAL = Product("Theirs", {"Brand": "Mainstream", "Price": "$4.00", "Pack": "Can"})
TOO_CHEAP = Scenario("Cut", (Product("Ours", PREMIUM | {"Price": 4.79}), RIVAL))


def conditions_of(study):
    return {each.name: each.condition for each in study.attributes if each.condition}


def contest_of(table, *products, **options):
    study = read_study(table, **options)
    market = Market(estimate(study, PooledLogit()), replace(first_plan(study), rule="preference"))
    return Contest(market, Scenario("Now", products), products[0].name)


@pytest.fixture(scope="module")
def premium():
    return contest_of(drinks(), Product("Ours", PREMIUM), RIVAL)


def test_what_was_tested_with_what_is_learnt(premium):
    assert set(restriction_sentences(premium.study)) >= {
        "Where Brand is Premium, Price was tested only from $5.60 to $10.40.",
        "Where Brand is Value, Price was tested only from $1.40 to $2.60.",
        "Where Brand is Value, Pack was never Glass.",
    }
    assert untested_sentences(premium.study, base_case(premium.study)) == []


@pytest.mark.parametrize(("tasks", "copies"), [(8, 100), (30, 20), (200, 1)])
def test_chance_gaps_in_a_sparse_design_are_no_findings(tasks, copies):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        columns = {
            "Brand": rng.choice([f"B{k}" for k in range(25)], 3 * tasks),
            "Colour": rng.choice(list("rgbwk"), 3 * tasks, p=[0.5, 0.3, 0.1, 0.05, 0.05]),
            "Size": rng.choice([10, 20, 30, 40, 50, 60], 3 * tasks),
            "Price": rng.uniform(5, 50, 3 * tasks).round(2),
            "Gift": rng.choice(["", "Mug", "Pen"], 3 * tasks),
        }
        columns = {name: np.tile(column, copies) for name, column in columns.items()}
        study = read_study(answered(columns, np.zeros(3 * tasks * copies)))
        assert (study.restrictions, conditions_of(study)) == ((), {})


@pytest.mark.parametrize("role", ["linear", "levels"])
def test_price_curves_stay_within_the_brands_prices(role):
    contest = contest_of(drinks(), Product("Ours", PREMIUM), RIVAL, roles={"Price": role})
    prices = contest.curves().index
    assert (prices.min(), prices.max()) == (5.6, 10.4)
    worth = willingness.against_competitors(contest)
    assert worth.index.tolist() == [("Pack", "Glass"), ("Pack", "Plastic")]
    assert worth["Pack", "Glass"] == pytest.approx(1 / 0.8, abs=0.5)


def test_a_product_priced_outside_gets_a_curve_inside_and_no_willingness_to_pay(premium):
    contest = Contest(premium.market, TOO_CHEAP, "Ours")
    assert contest.curves().index.min() == 5.6
    with pytest.raises(InputError, match="not tested at its price"):
        willingness.against_competitors(contest)


def test_willingness_to_pay_does_not_reach_below_the_brands_prices(premium):
    ours = Product("Ours", PREMIUM | {"Price": "$5.60", "Pack": "Glass"})
    contest = Contest(premium.market, Scenario("Low", (ours, RIVAL)), "Ours")
    assert willingness.against_competitors(contest)["Pack", "Can"] == -np.inf


@pytest.mark.parametrize("exhaustive", [True, False])
def test_the_search_stays_inside(premium, exhaustive):
    for product in search(premium, exhaustive=exhaustive).products:
        brand, price, pack = product.levels.values()
        assert float(price[1:]) in PRICES[brand]
        assert (brand, pack) != ("Value", "Glass")


def test_an_untested_product_is_marked_in_the_clients_files(premium):
    report = report_of(premium.study, replace(premium.market.plan, scenarios=(TOO_CHEAP,)))
    book, reason = opened(workbook(report)), "Price was tested only from $5.60 to $10.40"
    for sheet in ("Scenarios", "Simulator"):
        assert sum(reason in text for text in texts(book[sheet])) == 1
    assert reason in web_page(report).decode()


def test_the_command_marks_an_untested_product(tmp_path, capsys):
    drinks(30).to_csv(data := tmp_path / "drinks.csv", index=False)
    (products := tmp_path / "products.csv").write_text(
        "scenario,product,Brand,Price,Pack\nA,Ours,Premium,4.79,Can\nA,Theirs,Value,2,Can\n"
    )
    result = as_json(capsys, "simulate", data, "--products", products, "--model", "logit")
    (sentence,) = result["untested"]["A"]
    assert "“Ours” lies outside" in sentence


@pytest.mark.parametrize("filler", ["", "0", "n/a"])
def test_does_not_apply_is_no_level_and_without_a_feature_is_one(filler):
    study = read_study(travel(300, filler))
    assert conditions_of(study) == {
        "Car price": Condition("Mode", ("Car",)),
        "Bus fare": Condition("Mode", ("Bus",)),
    }
    assert study.attributes[1].values == (10, 20, 30)
    assert BLANK_LABEL in study.attributes[3].levels
    assert design_problems(study) == []
    importances = PooledLogit().fit(study).by_level().importances().mean()
    assert importances["Mode"] == pytest.approx(50, abs=4)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_every_model_gives_the_parent_its_effect(name):
    study = read_study(travel(60))
    means = MODELS[name]().fit(study).by_level().summary().groupby("attribute")["mean"]
    ranges = means.max() - means.min()
    assert ranges["Mode"] / ranges.sum() == pytest.approx(0.5, abs=0.12)


def test_an_attribute_of_the_first_alternative_is_kept(tmp_path, capsys):
    rng = np.random.default_rng(3)
    is_first, fee = np.arange(6000) % 3 == 0, rng.choice([2, 4, 6], 6000)
    columns = {
        "Seat": rng.choice(["Hard", "Soft"], 6000),
        "Parking": np.where(is_first, fee.astype(str), ""),
    }
    study = read_study(answered(columns, is_first * (2 - 0.3 * fee)))
    assert conditions_of(study) == {"Parking": Condition(POSITION, ("Option 1",))}
    partworths = PooledLogit().fit(study).partworths.mean()
    assert partworths["Parking: 2"] - partworths["Parking: 6"] == pytest.approx(1.2, abs=0.3)
    answered(columns, is_first * (2 - 0.3 * fee)).to_csv(data := tmp_path / "a.csv", index=False)
    as_json(capsys, "fit", data, "--model", "logit", "--out", tmp_path / "results")
    assert conditions_of(read_study(tmp_path / "results" / FILE_NAME)) == conditions_of(study)
    unrelated = read_study(answered(columns, np.zeros(6000)))
    assert [attribute.name for attribute in unrelated.attributes] == ["Seat"]


def test_an_attribute_may_depend_on_one_that_is_itself_specific():
    table, rng = travel(), np.random.default_rng(4)
    engine = np.where(table["Mode"] == "Car", rng.choice(["Electric", "Petrol"], len(table)), "")
    reach = np.where(engine == "Electric", rng.choice(["Far", "Near"], len(table)), "")
    study = read_study(table.assign(Reach=reach, Engine=engine))
    assert conditions_of(study)["Reach"] == Condition("Engine", ("Electric",))
    assert untested_sentences(study, base_case(study)) == []


def test_each_product_has_its_own_price():
    car = Product("Car", {"Mode": "Car", "Car price": "20", "Wifi": "Free"})
    bus = Product("Bus", {"Mode": "Bus", "Bus fare": "3", "Wifi": "Free"})
    for products, ends in (((car, bus), (10, 30)), ((bus, car), (2, 4))):
        contest = contest_of(travel(), *products)
        assert tuple(contest.curves().index[[0, -1]]) == ends
        assert willingness.simple(contest).index.tolist() == [("Wifi", BLANK_LABEL)]
    found = search(contest, "revenue")
    assert found.possible == 12
    assert len({tuple(product.levels.values()) for product in found.products}) == 10
    best = found.products[0].levels
    assert (best["Mode"], best["Car price"], best["Bus fare"]) == ("Car", "30", DOES_NOT_APPLY)

    with_a_fare = Scenario("Odd", (car.with_levels({"Bus fare": "2"}), bus))
    shares = contest.market.shares
    pd.testing.assert_series_equal(shares(with_a_fare), shares(Scenario("Plain", (car, bus))))
    assert "is ignored" in untested_sentences(contest.study, with_a_fare)[0]


def test_the_analyst_corrects_it():
    table = travel(30)
    study = read_study(table, applies={"Car price": "always"})
    assert list(conditions_of(study)) == ["Bus fare"]
    assert BLANK_LABEL in study.attributes[1].levels
    table["Wifi"] = np.where((table["Mode"] == "Car") | (table["Wifi"] == ""), "no", "yes")
    assert "Wifi" not in conditions_of(read_study(table))
    told = read_study(table, applies={"Wifi": "Mode"})
    assert conditions_of(told)["Wifi"] == Condition("Mode", ("Bus",))


@pytest.mark.parametrize(
    ("applies", "message"),
    [
        ({"Fee": "Mode"}, "no attribute “Fee”"),
        ({"Wifi": "Weather"}, "cannot depend on “Weather”"),
        ({"Wifi": "Mode"}, "“Wifi” cannot depend on “Mode”"),
        ({"Mode": "Mode"}, "“Mode” cannot depend on “Mode”"),
    ],
)
def test_a_correction_that_cannot_hold_is_refused(applies, message):
    with pytest.raises(InputError, match=message):
        read_study(travel(30), applies=applies)


def test_a_project_keeps_when_each_attribute_applies(tmp_path, capsys):
    travel(30).to_csv(data := tmp_path / "travel.csv", index=False)
    saved = tmp_path / "results" / FILE_NAME
    as_json(
        capsys,
        "fit",
        data,
        "--model",
        "logit",
        "--applies",
        "Bus fare",
        "always",
        "--out",
        saved.parent,
    )
    assert as_json(capsys, "check", saved)["applies"] == {
        "Car price": {"parent": "Mode", "levels": ["Car"]}
    }
    again = as_json(capsys, "check", saved, "--applies", "Bus fare", "Mode")
    assert list(again["applies"]) == ["Car price", "Bus fare"]


def test_a_kernel_model_searches_among_products_with_their_own_attributes():
    study = read_study(travel(20))
    market = Market(estimate(study, KernelSVM()), replace(first_plan(study), rule="preference"))
    best = search(Contest(market, base_case(study), "Product 1")).products[0].levels
    assert (best["Mode"], best["Bus fare"]) == ("Car", DOES_NOT_APPLY)


def test_a_feature_that_each_alternative_always_has_or_lacks_stays_a_level():
    table = travel(30)
    table["Meal"] = table["alternative"].map({1: "", 2: "Cold", 3: "Hot"})
    study = read_study(table)
    assert study.attributes[-1].levels == ("Cold", "Hot", BLANK_LABEL)
