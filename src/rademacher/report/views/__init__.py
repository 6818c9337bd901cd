"""What each result says, apart from any output format."""
