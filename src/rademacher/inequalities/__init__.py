"""Tail bounds and their inverses."""
