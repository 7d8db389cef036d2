"""Results as tables, JSON lines and GFF3."""
