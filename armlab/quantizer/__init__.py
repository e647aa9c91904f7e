"""Makes an int8 model of a float one. docs/quantising.md describes the method.

statistics → precisions → equalization → ranges → conversion, with rounding for each layer
"""
