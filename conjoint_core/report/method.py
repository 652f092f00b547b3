"""The method note: what was done, in words that a client's report can quote."""

import math

from conjoint_core.market.plan import RULES
from conjoint_core.report.contents import MOST_GROUPS, NOT_MARKET_SHARE, Report
from conjoint_core.result_tables.hit_rates import CHANCE, FIXED, HOLDOUT, VALIDATION
from conjoint_core.results.partworths import effective_base
from conjoint_core.wording import counted, interactions_sentence, listed


def method_note(report: Report) -> list[str]:
    """Four paragraphs: on the sample, the estimation, its accuracy, and the shares."""
    return [_sample(report), _estimation(report), _accuracy(report), _shares(report)]


def _sample(report: Report) -> str:
    study = report.study
    text = (
        f"This choice-based conjoint analysis rests on {counted(study.picks.sum(), 'choice')} by "
        f"{counted(study.n_respondents, 'respondent')}, among products described by "
        f"{', '.join(attribute.name for attribute in study.attributes)}."
    )
    if study.has_none:
        text += " Respondents could choose none of the products."
    if report.excluded:
        text += f" Further respondents, excluded before the analysis: {report.excluded:,}."
    if study.weights is not None:
        text += (
            " The model was fitted unweighted. Average utilities and importances are weighted, "
            f"with an effective base of {effective_base(study):,.0f}; hit rates are not."
        )
    if crowded := [name for name in study.segments if name not in report.groups]:
        names = ", ".join(map(str, crowded))
        text += f" Segments with more than {MOST_GROUPS} groups are not reported: {names}."
    return text


def _estimation(report: Report) -> str:
    text = (
        f"Utilities were estimated in Conjoint Lab with the model “{report.model}”, and put on "
        f"the logit scale with a factor of {report.estimate.scale:.3g}, found on answers that were "
        "left out of the fit in turn. Zero-centred diffs rescale each respondent's utilities to "
        "an average attribute range of 100. An attribute's importance is its share of a "
        "respondent's summed ranges, averaged over respondents; it depends on the levels tested."
    )
    if report.model.pairs:
        text += f" {interactions_sentence(report.model.pairs)}"
    if held := [each.name for each in report.study.attributes if each.order]:
        text += f" Each respondent's utilities for {listed(held)} were held in order."
    if count := report.raw.indifferent().sum():
        text += f" Respondents who prefer no level to another have neither: {count:,}."
    return text


def _accuracy(report: Report) -> str:
    tests = report.accuracy
    rate = (tests.get(HOLDOUT) or tests.get(FIXED) or tests[VALIDATION]).rate
    interval = "" if math.isnan(rate.low) else f" (95% interval: {rate.interval})"
    result = (
        f"{rate.value:.1%} of {counted(rate.tasks, 'choice')}{interval}, where chance would give "
        f"{tests[CHANCE].rate.value:.1%}"
    )
    if HOLDOUT in tests:
        text = (
            "Each respondent's last tasks were held out of tuning and fitting. On those the "
            f"model predicted {result}. It was then refitted to all tasks."
        )
    elif FIXED in tests:
        text = f"On fixed tasks, which no fit saw, the model predicted {result}."
    else:
        text = (
            f"No tasks were held out. In cross-validation the model predicted {result}; tuning "
            "on the same answers flatters that figure a little."
        )
    if FIXED in tests:
        error = 100 * tests[FIXED].share_error
        text += f" Predicted shares of the fixed tasks were off by {error:.1f} points on average."
    return text


def _shares(report: Report) -> str:
    plan = report.plan
    text = f"Scenarios are simulated by {RULES[plan.rule].lower()}"
    if plan.rule != "first":
        text += f", with an exponent of {plan.exponent:g}"
    if report.study.weights is not None:
        text += ", with respondent weights" if plan.weighted else ", without respondent weights"
    text += ". Amounts between tested levels are interpolated on a straight line."
    if plan.rule == "buyers":
        text += (
            " Each respondent stands for several plausible buyers, whose tastes vary as far as "
            "the answers leave them open, and each buyer's choice is divided by the logit rule."
        )
    return f"{text} {NOT_MARKET_SHARE}"
