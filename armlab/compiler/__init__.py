"""Named passes that turn a graph into a flat list of steps over planned memory."""
