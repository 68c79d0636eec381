"""Measuring an extractor against annotated phrases."""
