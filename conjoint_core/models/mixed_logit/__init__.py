"""The Bayesian mixed logit, and the models that are made of it."""
