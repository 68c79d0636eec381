"""The extractor's inputs: a caption's phrases, and their features."""
