"""Sends a plan's export to a real board as a small program, and runs it there."""
