"""Pieces of the Sensitivity page."""
