"""The Bytes view, which widgets/src/bytes draws."""
