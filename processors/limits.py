"""Limits that a command must know before it has imported a model."""

# The most paraphrases, or beams, for one text.
MAX_RESULTS = 256
