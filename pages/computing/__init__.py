"""Getting results on a background thread, while the page shows progress."""
