"""Individual partworths with their summaries, and writing any table as a CSV file."""
