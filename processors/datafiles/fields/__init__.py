"""What a row's fields hold: JSON values as they were typed, texts inside records, and photos."""
