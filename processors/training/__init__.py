"""The training run that every model shares, its recipes, and the training of the tagger."""
