"""A loaded plan, and the memory that its runs use."""
