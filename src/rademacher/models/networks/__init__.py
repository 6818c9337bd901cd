"""Neural networks: their layers, their norms, and the bounds that follow."""
