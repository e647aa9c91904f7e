"""The Preview view, which widgets/src/preview draws."""
