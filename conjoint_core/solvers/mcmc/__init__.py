"""The sampler of the mixed logit."""
