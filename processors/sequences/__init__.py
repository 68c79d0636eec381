"""What a ViPG network reads: the object, relation and fact sequences, and their vocabulary."""
