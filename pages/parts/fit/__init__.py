"""Pieces of the Fit and Sensitivity pages."""
