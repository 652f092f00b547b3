"""Solvers of logit models by maximum likelihood."""
