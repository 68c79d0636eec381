"""`evaluate` modules, one a file, with figures from 0 to 100."""
