"""What a browser tab holds, and how it changes. Nothing here draws."""
