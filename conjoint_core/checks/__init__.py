"""Checks of a study before its results are trusted: counts, the design, and respondents."""
