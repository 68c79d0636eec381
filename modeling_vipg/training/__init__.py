"""Training a paraphraser: recipes, data, the run and its model card."""
