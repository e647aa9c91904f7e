"""The Trace view, which widgets/src/trace draws."""
