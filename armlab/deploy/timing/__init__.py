"""Estimates the time of the instructions that an emulated run executed."""
