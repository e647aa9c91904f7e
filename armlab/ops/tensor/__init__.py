"""The operators of networks, which take tensors of any meaning."""
