"""Lets steps pass rows through rings, in place of whole tensors. `stream.py` is the pass."""
