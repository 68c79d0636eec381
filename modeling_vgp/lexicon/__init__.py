"""Mining a lexicon from the clusters of many images."""
