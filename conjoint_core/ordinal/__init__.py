"""Support vector ordinal regression (SVOR) along its exact path in C, after Gu (2018).

This package speaks of ratings, respondents and partworths; `solvers.svor` does the arithmetic.
A *case* is one rating, or in a choice study one comparison of two alternatives in one direction.

    analysis     `ordinal_path` validates, and then traces the path on all cases
    model        the settings
    design       the cases, as the points, kernel and samples that the solver takes
    path         partworths, thresholds and predictions at any C
    selection    cross-validation, which chooses the scope, the constraints and C
    forecasts    predictions of unseen cases, and their errors, at every C
    baselines    plain predictions to compare those with
"""
