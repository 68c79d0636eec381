"""Training an extractor: recipes, data, the optimizer, the run and its model card."""
