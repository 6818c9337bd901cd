"""Frozen data and the checks that guard it."""
