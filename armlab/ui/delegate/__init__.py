"""The Delegate view, which widgets/src/delegate draws."""
