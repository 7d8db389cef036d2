"""The command line. It parses arguments and prints; anything slow to import waits until needed."""

from profund.cli.app import main

__all__ = ["main"]
