"""A plan as a folder of C, and the RAM and flash that it then takes."""
