"""The Quantise tab, which widgets/src/quantize draws."""
