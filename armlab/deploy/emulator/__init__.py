"""Builds a plan's export for an Arm core with Zig, and runs that machine code in Unicorn."""
