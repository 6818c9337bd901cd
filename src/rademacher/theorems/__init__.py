"""Arguments that split delta and apply inequalities. Only these build certificates."""
