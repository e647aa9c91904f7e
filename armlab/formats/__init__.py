"""Files: images, pipelines and traces."""
