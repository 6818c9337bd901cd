"""Fitted models to scores and certificates."""
