"""The Lab without its widgets: the pipeline being edited, its runs and its files."""
