"""Runs that pause between steps, or check each one."""
