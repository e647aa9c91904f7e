"""The Pipeline view, which widgets/src/pipeline draws."""
