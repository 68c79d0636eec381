"""Limits that a command must know before it has imported a model."""

# The most paraphrases, or beams, for one text.
MAX_RESULTS = 256

# For a check of a rewrite: the longest text, and the least score that passes.
MAX_CHECKED_CHARACTERS = 5_000
DEFAULT_THRESHOLD = 0.7
