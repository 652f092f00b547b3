"""Validated surveys: what was shown, what was answered, and how large they may be."""
