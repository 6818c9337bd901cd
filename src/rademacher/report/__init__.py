"""Results to text, files and plots."""
