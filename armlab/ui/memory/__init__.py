"""The Memory view, which widgets/src/memory draws."""
