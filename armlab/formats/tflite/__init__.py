"""TensorFlow Lite models: model.py reads a file, and importer.py turns it into a graph."""
