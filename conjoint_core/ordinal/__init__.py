"""Support vector ordinal regression (SVOR) along its exact path in C."""
