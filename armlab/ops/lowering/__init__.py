"""What definitions share to lower themselves to primitives. It defines no operator."""
