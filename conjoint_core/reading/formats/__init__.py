"""Each file format becomes tables of text. A reader measures a file before it expands it."""
