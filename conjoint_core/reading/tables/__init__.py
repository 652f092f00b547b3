"""Tables of text, and what their cells mean."""
