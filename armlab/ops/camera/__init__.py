"""From a sensor's raw frame to the objects in it."""
