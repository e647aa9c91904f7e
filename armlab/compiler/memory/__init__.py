"""Gives each tensor its bytes: aliasing, lifetimes and arenas, and a check of the result."""
