"""Models that read a source and a rewrite together, and say whether they agree."""
