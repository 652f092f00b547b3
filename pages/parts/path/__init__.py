"""Pieces of the path page."""
