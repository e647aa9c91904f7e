"""What each instruction does with its lanes, read from its text."""
