"""Pieces of the Check page."""
