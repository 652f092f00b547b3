"""Pieces of the Simulator page."""
