"""Which model wins the votes? docs/proofs/arena.md has the proof."""
