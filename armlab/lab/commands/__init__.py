"""Functions from a document to a new one. A command that raises has changed nothing."""
