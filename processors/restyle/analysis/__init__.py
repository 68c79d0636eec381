"""What the rules know about a sentence: its clauses, and the parse with its usual faults mended."""
