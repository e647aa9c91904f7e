"""The Explorer, which widgets/src/explorer draws."""
