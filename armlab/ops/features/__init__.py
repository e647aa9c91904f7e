"""The operators that find edges, corners and objects, and follow them."""
