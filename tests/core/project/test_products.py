"""The table of products."""

from dataclasses import replace

import pytest

from conjoint_core import InputError, Product, Scenario
from conjoint_core.project.products import products_table, read_products
from conjoint_core.reading.files import Upload
from conjoint_core.results.csv_files import to_csv
from tests.support.markets import by_hand

STUDY = by_hand([0] * 6).fit.study
HEADER = "scenario,product,brand,price\n"


def from_text(text, study=STUDY, **how):
    return read_products(Upload("products.csv", text.encode()), study, **how)


@pytest.mark.parametrize("brands", [("Acme", "Bolt"), ("=1+1", "-x"), ("ab", "AB"), ("None", "NA")])
def test_a_written_table_reads_back(brands):
    brand, price = STUDY.attributes
    study = replace(STUDY, attributes=(replace(brand, levels=brands), price))
    ours = Product("=Ours", {"brand": brands[0], "price": 12.345}, ours=True)
    rival = Product("007", {"brand": brands[1], "price": "$40"})
    scenarios = Scenario("Now, or 2", (rival, ours), none=True), Scenario("@Then", (ours,))
    text = to_csv(products_table(study, scenarios)).decode()
    assert from_text(text, study, ours="=Ours") == scenarios


def test_a_typed_table_may_be_loose():
    text = "Price;BRAND;Scenario;Product\n20,00;acme;Now;A\n$12,5;Bolt;;B\n;;now;none\n"
    first = Product("A", {"brand": "Acme", "price": "$20"}, ours=True)
    second = Product("B", {"brand": "Bolt", "price": 12.5})
    assert from_text(text) == (Scenario("Now", (first, second), none=True),)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Now,B,Zed,$10", "“brand” has no level “Zed”"),
        ("Now,B,Bolt,41", "tested from 10 to 40"),
        ("Now,B,Bolt,cheap", "“price” has no level “cheap”"),
        ("Now,B,,$10", "“brand” is empty"),
        ("Now,,Bolt,$10", "“product” is empty"),
        ("Now,A,Bolt,$10", "second product named “A”"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(InputError, match=f"row 3 .*{message}"):
        from_text(f"{HEADER}Now,A,Acme,$10\n{row}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER},A,Acme,$10\nNow,B,Acme,$10\n", "row 2 .*“scenario” is empty"),
        ("scenario,product,brand\nNow,A,Acme\n", "header row .* no column “price”"),
        ("scenario,product,brand,price,hue\nNow,A,Acme,$10,Red\n", "“hue” in the header row"),
        (f"{HEADER}Now,A,Acme,$10\nThen,None,,\n", "“Then” .* has no product"),
        (HEADER, "products.csv"),
        ("", "products.csv"),
    ],
)
def test_a_bad_table_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        from_text(text)


def test_none_needs_a_survey_that_offered_it():
    with pytest.raises(InputError, match=r"row 3 .*offered no None"):
        from_text(f"{HEADER}Now,A,Acme,$10\nNow,None,,\n", replace(STUDY, has_none=False))
