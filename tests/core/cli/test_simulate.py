"""`conjoint-lab simulate`, and the flags for orders and interactions."""

from dataclasses import replace

import pandas as pd
import pytest

from conjoint_core import AdaptiveSVM, LinearSVM, Market, Plan, estimate, tune
from conjoint_core.cli import main
from conjoint_core.market.plan import base_case
from conjoint_core.project import open_project
from conjoint_core.project.products import products_table
from conjoint_core.results.csv_files import to_csv
from conjoint_core.results.partworths import groups
from tests.support.command import as_json
from tests.support.projects import VERSION_1

PRICE = "Monthly price"


@pytest.fixture
def scenarios(study):
    base = base_case(study)
    cheaper = base.products[1].with_levels({PRICE: 8.5})
    return base, replace(base, name="Cut", products=(base.products[0], cheaper), none=False)


@pytest.fixture
def command(table, study, scenarios, tmp_path):
    table.to_csv(tmp_path / "survey.csv", index=False)
    (tmp_path / "products.csv").write_bytes(to_csv(products_table(study, scenarios)))
    return "simulate", str(tmp_path / "survey.csv"), "--products", str(tmp_path / "products.csv")


def assert_shares(printed, market, scenarios):
    assert list(printed["shares"]) == [scenario.name for scenario in scenarios]
    for scenario in scenarios:
        assert printed["shares"][scenario.name] == pytest.approx(market.shares(scenario).to_dict())


def test_the_shares_are_the_markets(command, study, scenarios, capsys):
    estimated, north = estimate(study, tune(study).best), groups(study, "Region")["North"]
    assert_shares(as_json(capsys, *command), Market(estimated), scenarios)
    printed = as_json(capsys, *command, "--segment", "region=north")
    assert_shares(printed, Market(estimated, people=north), scenarios)
    assert printed["respondents"] == north.sum()
    assert main(list(command)) == 0
    assert f"{Market(estimated).shares(scenarios[0])['None']:.1%}  None" in capsys.readouterr().out


def test_flags_choose_the_rule_settings_order_and_interactions(command, study, scenarios, capsys):
    flags = ["--rule", "preference", "--C", "4", "--theta", "8", "--covariance", "0"]
    flags += ["--prefer", "monthly price=lower", "--interaction", PRICE, "catalogue"]
    model = AdaptiveSVM(C=4, theta=8, covariance=0, interactions=((PRICE, "Catalogue"),))
    market = Market(estimate(study.with_orders({PRICE: -1}), model), Plan(rule="preference"))
    assert_shares(as_json(capsys, *command, *flags), market, scenarios)


def test_a_project_keeps_its_model_rule_and_order(command, scenarios, capsys):
    project = open_project(VERSION_1)
    assert type(project.model) is LinearSVM
    market = Market(estimate(project.study, project.model), project.plan)
    printed = as_json(capsys, "simulate", str(VERSION_1), *command[2:])
    assert (printed["model"], printed["rule"]) == ("svm", "first")
    assert_shares(printed, market, scenarios)


def test_fit_exports_orders_interactions_and_buyers(command, tmp_path, capsys):
    flags = ["--prefer", f"{PRICE}=lower", "--interaction", "Advertising", "Catalogue"]
    printed = as_json(capsys, "fit", command[1], *flags, "--out", str(tmp_path / "out"))
    assert printed["interacting"] == [["Advertising", "Catalogue"]]
    assert printed["orders"] == {PRICE: -1}
    for name, rows in (("utilities", 24), ("buyers", 24 * 80)):
        written = pd.read_csv(tmp_path / "out" / f"{name}.csv", index_col="respondent")
        assert (len(written), written.filter(like=" × ").shape[1]) == (rows, 9)
        assert written.filter(like=PRICE).diff(axis=1).max(axis=None) <= 1e-9
    saved = str(tmp_path / "out" / "project.conjoint")
    assert as_json(capsys, "fit", saved) == printed
    plain = as_json(capsys, "fit", saved, "--no-interactions", "--prefer", f"{PRICE}=none")
    assert (plain["interacting"], plain["orders"]) == ([], {})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--segment", "Region"], "COLUMN=GROUP"),
        (["--segment", "Hue=Red"], "no segment “Hue”"),
        (["--segment", "Region=Up"], "no group “Up”"),
        (["--prefer", PRICE], "ATTRIBUTE=lower"),
        (["--prefer", "Catalogue=lower"], "no amounts"),
        (["--prefer", "Hue=first"], "Hue"),
        (["--interaction", PRICE, PRICE], "twice"),
        (["--model", "svm", "--interaction", PRICE, "Catalogue"], "takes no interactions"),
        (["--covariance", "0.5"], "1 (learned) or 0"),
        (["--products", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_input_is_one_message(command, capsys, flags, message):
    assert main([*command, *flags]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_no_interactions_suits_a_model_that_has_none(command, capsys):
    assert as_json(capsys, *command, "--model", "svm", "--no-interactions")["interacting"] == []
