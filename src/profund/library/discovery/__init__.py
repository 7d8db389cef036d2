"""Discovering domain families in plain proteins."""
