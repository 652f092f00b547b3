"""How loops are compiled, and the vector operations that they share."""
