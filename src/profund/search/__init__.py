"""The search engine: an exhaustive gapless filter, then exact rescoring of what passes."""
