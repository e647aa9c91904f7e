"""What the Explorer tries, and how it describes that to the browser."""
