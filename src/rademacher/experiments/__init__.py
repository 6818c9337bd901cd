"""Simulations in which the truth is known. Each has `run(rng, delta)`, which gives Findings."""
