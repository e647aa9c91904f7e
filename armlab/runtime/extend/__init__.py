"""Users' code inside a plan: custom operators and delegates."""
