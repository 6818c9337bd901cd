"""Arguments that bound the risk of a model from the rows that it was fitted on."""
