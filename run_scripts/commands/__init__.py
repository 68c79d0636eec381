"""Everyday commands that run in one process. Those that `accelerate launch -m` starts are a level up."""
