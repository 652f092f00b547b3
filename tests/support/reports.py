"""Making reports and reading their workbooks."""

import io

import openpyxl

from conjoint_core import LinearSVM, assess, estimate
from conjoint_core.market.plan import Plan
from conjoint_core.report import Report


def report_of(study, plan=None, model=None):
    model = model or LinearSVM()
    estimated, assessment = estimate(study, model), assess(study, model)
    return Report("survey.csv", model, estimated, assessment, study, plan or Plan(), 0)


def opened(file, values=True):
    return openpyxl.load_workbook(io.BytesIO(file), data_only=values)


def texts(sheet):
    return [x for row in sheet.iter_rows(values_only=True) for x in row if isinstance(x, str)]
