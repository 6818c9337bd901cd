"""Evaluation logs. Each format becomes runs, and runs become one table."""
