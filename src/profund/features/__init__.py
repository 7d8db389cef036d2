"""Numeric descriptions of proteins, computed from the sequence alone."""
