"""Domain hits from searches that users already ran: one module for each format."""

from profund.files.hits.hit import Hit
from profund.files.hits.table import HitTable, read_hits

__all__ = ["Hit", "HitTable", "read_hits"]
