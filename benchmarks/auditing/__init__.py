"""The audit. Each command has a module, whose `cells(quick)` measures its methods."""
