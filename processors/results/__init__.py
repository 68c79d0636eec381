"""Keeps slow results on disk, each under a digest of all that it depends on, so that none is ever stale."""
