"""English text as it is typed: its words, sentences, typography and inflection."""
