"""Reads ONNX models. It needs the `onnx` extra, so only the registry imports it, when asked."""
