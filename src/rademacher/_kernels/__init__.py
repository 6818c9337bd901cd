"""Compiled loops over arrays. Callers validate; kernels do not."""
