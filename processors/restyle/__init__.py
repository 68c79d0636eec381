"""Asks for a style that a sentence doesn't have: rules propose edits to its facts, and a planner combines them."""
