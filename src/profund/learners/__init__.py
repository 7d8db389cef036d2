"""Rules that turn features into classes."""
