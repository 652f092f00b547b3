"""Pieces of the Hit rates page."""
