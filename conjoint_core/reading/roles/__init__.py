"""What each column is for, and how that is guessed."""
