"""report.html: the results as one file that needs no network."""

import base64
import math
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from conjoint_core.market.plan import RULES
from conjoint_core.report.bars import WIDTH, bars
from conjoint_core.report.contents import NO_SHARES, NOT_MARKET_SHARE, Report
from conjoint_core.report.method import method_note


def _cell(value: object, digits: int = 1) -> str:
    if isinstance(value, float):
        return "–" if math.isnan(value) else f"{value:z,.{digits}f}".replace("-", "−")
    return f"{value:,}" if isinstance(value, int) else str(value)


def _image_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.strip().encode()).decode()}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("conjoint_core.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"cell": _cell, "image_address": _image_address}
    templates.globals |= {"bars": bars, "WIDTH": WIDTH}
    return templates


def web_page(report: Report) -> bytes:
    template = _templates().get_template("report.html")
    page = template.render(
        report=report,
        method=method_note(report),
        rule=RULES[report.plan.rule],
        caveat=NOT_MARKET_SHARE,
        no_shares=NO_SHARES,
    )
    return page.encode()
