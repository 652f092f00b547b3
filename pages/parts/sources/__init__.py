"""Getting the `Source` that Partworths, Segments and Simulator show."""
