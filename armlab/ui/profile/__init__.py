"""The Profile view, which widgets/src/profile draws."""
