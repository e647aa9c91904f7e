"""The Lab without its widgets: an immutable document, commands on it, and its results."""
