"""Back ends, and the plans and functions that run on them."""
