"""Files to tables and scores."""
