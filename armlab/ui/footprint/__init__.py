"""The Footprint view, which widgets/src/footprint draws."""
