"""What a processor has: its instruction set, its cores and what work costs on it."""
