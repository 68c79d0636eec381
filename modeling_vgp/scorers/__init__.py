"""The networks that score a pair of phrases, and their losses."""
