"""Commands that reproduce a table or measure the product."""
