"""What to tell the analyst about products that lie outside what the study tested."""

from conjoint_core.data import restrictions
from conjoint_core.data.design import DOES_NOT_APPLY, NOT_SHOWN
from conjoint_core.data.study import Study
from conjoint_core.errors import InputError
from conjoint_core.market.levels import offers_of
from conjoint_core.market.plan import Product, Scenario


def untested_sentences(study: Study, scenario: Scenario) -> list[str]:
    """On its products that nobody was shown the like of, or that have a level which is ignored."""
    return [sentence for product in scenario.products for sentence in _of_product(study, product)]


def _of_product(study: Study, product: Product) -> list[str]:
    try:
        offers = offers_of(study, [product])
    except InputError:  # it gets no share either, and the market says why
        return []
    reasons = [
        restrictions.described(study, restriction)
        for restriction in study.restrictions
        if restrictions.breaks(restriction, offers)[0]
    ]
    sentences = []
    if reasons:
        verdict = f"“{product.name}” lies outside what was tested, so its share is a guess."
        sentences.append(" ".join([verdict, *reasons]))
    for attribute, place in zip(study.attributes, offers[0], strict=True):
        is_given = product.levels.get(attribute.name, DOES_NOT_APPLY) != DOES_NOT_APPLY
        if place == NOT_SHOWN and is_given:
            sentences.append(
                f"The {attribute.name} of “{product.name}” is ignored: it applies only where "
                f"{attribute.condition}."
            )
    return sentences
