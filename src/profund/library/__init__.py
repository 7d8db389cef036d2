"""Domain libraries: reading, building and fetching them."""
