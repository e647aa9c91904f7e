"""The files that armlab reads and writes. registry.py lists every format."""
