"""Pieces of the Segments page, and of every view by group."""
