"""Command-line options, and the objects that they name."""
