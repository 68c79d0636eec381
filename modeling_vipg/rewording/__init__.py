"""The path that a text takes: sentences, protected terms, writers, checks, ranking and spans."""
