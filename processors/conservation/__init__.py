"""The hard checks, which hold a rewrite to its source word by word, and the alignment that they and spans rest on."""
