"""Logit models that are fitted by maximum likelihood."""
