"""Blind rating: who rates what, the sheets that they fill in, and what their ratings come to."""
