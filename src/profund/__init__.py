"""Protein function and membrane type from sequence."""
