"""Optimisers. They see arrays only, never studies or files."""
