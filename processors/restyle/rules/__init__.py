"""The edits that the rule-based writer can propose, a family to a file."""
