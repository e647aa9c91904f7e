"""The Microscope view."""
