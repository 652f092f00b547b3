"""Support vector ordinal regression (SVOR) along its exact path in C, after Gu (2018).

This package speaks of ratings, respondents and partworths. `solvers.individual_path` does the
arithmetic of the individual scope; `solvers.svor` does that of the pooled one, and of kernels on
very many profiles.
A *case* is one rating, or in a choice study one comparison of two alternatives in one direction.

    analysis     `ordinal_path` validates, and then traces the path on all cases
    model        the settings
    design       the cases, as the points, kernel and samples that the solvers take
    individual   the same, as a problem for `solvers.individual_path`
    size         the limits, and advice past them
    path         partworths, thresholds and predictions at any C, from one of the `traces`
    selection    cross-validation on `folds`, which chooses the scope, the constraints and C
    tuning       and θ and σ
    forecasts    predictions of unseen cases, and their errors, at every C
    baselines    plain predictions to compare those with
"""
