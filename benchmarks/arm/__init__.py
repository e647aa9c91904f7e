"""Modelled cycles on Arm cores, beside the aarch64 builds of XNNPACK and OpenCV."""
