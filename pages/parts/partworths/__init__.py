"""Pieces of the Partworths page."""
