"""Which words are equivalent: the table, and the evidence that mines one."""
