"""Rademacher complexity: computed, estimated or bounded."""
