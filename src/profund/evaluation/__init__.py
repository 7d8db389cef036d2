"""Protocols, splits and metrics."""
