"""The operators that networks from PyTorch and ONNX bring, beyond the usual layers."""
