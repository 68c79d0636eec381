"""Photos as cached backbone features."""
