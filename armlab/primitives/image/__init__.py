"""The primitives of camera pipelines: colours, neighbourhoods, geometry and statistics."""
