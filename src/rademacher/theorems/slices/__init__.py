"""Slices that are worse than the rest. docs/slices.md has the proofs."""
