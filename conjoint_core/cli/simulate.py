"""`conjoint-lab simulate`: the shares of the products in a table."""

import argparse
from pathlib import Path

from conjoint_core.cli import fitting
from conjoint_core.cli.common import read, report
from conjoint_core.errors import InputError
from conjoint_core.evaluation.analysis import estimate
from conjoint_core.market.market import Market
from conjoint_core.market.plan import RULES
from conjoint_core.models import model_name
from conjoint_core.project.products import read_products
from conjoint_core.results.partworths import group_of
from conjoint_core.wording import counted, interactions_sentence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--products",
        type=Path,
        required=True,
        metavar="TABLE",
        help="with the columns scenario, product and one for each attribute",
    )
    add("--segment", metavar="COLUMN=GROUP", help="give the shares among these respondents")
    add("--rule", choices=RULES, type=str.lower, help="default: the project's, or buyers")
    fitting.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    project, notes = fitting.decided(read(options), options)
    scenarios, people = read_products(options.products, project.study), None
    if options.segment is not None:
        if "=" not in options.segment:
            raise InputError(f"--segment takes COLUMN=GROUP, not “{options.segment}”.")
        people = group_of(project.study, *options.segment.split("=", 1))
    project = fitting.tuned(project).with_plan(rule=options.rule or project.plan.rule)
    model, plan = project.model, project.plan
    estimated = estimate(project.sample.study, model)
    market = Market(estimated, plan, people)
    shares = {scenario.name: market.shares(scenario) for scenario in scenarios}
    count = project.study.n_respondents if people is None else int(people.sum())
    result = {
        "shares": {name: by_product.to_dict() for name, by_product in shares.items()},
        "rule": plan.rule,
        "respondents": count,
        "model": model_name(model),
        "parameters": model.parameters,
        "interacting": model.pairs,
    }
    lines = [str(model), f"{RULES[plan.rule]}, from {counted(count, 'respondent')}"]
    if model.pairs:
        lines.append(interactions_sentence(model.pairs))
    for name, by_product in shares.items():
        lines.append(name)
        lines += [f"  {share:6.1%}  {product}" for product, share in by_product.items()]
    report(options, result, lines, [*project.study.notes, *notes, *estimated.warnings])
