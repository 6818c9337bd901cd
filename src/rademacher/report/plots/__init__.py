"""One picture for each result."""
