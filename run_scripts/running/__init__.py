"""Carries rows through a model: blocks, processes, resuming, and what is written at the end."""
