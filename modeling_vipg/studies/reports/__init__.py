"""Scores whole systems with the modules in `metrics`, and shows the result."""
