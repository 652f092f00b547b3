"""Solvers of the heterogeneity-controlled SVM and its relatives."""
