"""The Lab's frame, which widgets/src/lab draws."""
