"""A runner runs a plan's image somewhere, and returns the results and the events."""
