"""From an image's phrases to their similarities, and from those to clusters."""
