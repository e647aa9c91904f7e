"""The Compare view, which widgets/src/compare draws."""
