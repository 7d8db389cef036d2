"""The errors that profund expects, each fit to print as one line."""


class ProfundError(Exception):
    """Base of every expected error."""


class DataError(ProfundError, ValueError):
    """An input, model or library is missing, damaged or unfit for the job."""


class UsageError(ProfundError, ValueError):
    """The options given are out of range, or do not go together."""
