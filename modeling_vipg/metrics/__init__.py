"""`evaluate` modules, one a file. `predictions` are paraphrases, and `references` their sources."""
