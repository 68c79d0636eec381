"""The reader and the writer of each file format."""
