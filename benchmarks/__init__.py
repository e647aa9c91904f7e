"""`make bench`: measures armlab beside its peers, and writes docs/performance.md."""
