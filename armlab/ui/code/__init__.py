"""The Code view, which widgets/src/code draws."""
