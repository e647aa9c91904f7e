"""Where one element of an operator's result came from, worked out from its primitives."""
