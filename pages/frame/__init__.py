"""What surrounds every page: the toolbar, kept work, the style and the server."""
