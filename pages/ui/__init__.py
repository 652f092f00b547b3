"""Widgets and charts that any page can use."""
