"""The operators of camera pipelines."""
