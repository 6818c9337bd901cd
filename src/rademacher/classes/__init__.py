"""Function classes on a sample."""
