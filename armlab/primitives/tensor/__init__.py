"""The primitives of networks, which take tensors of any meaning."""
