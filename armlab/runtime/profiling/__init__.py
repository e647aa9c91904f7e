"""Where the time of a plan's runs goes."""
