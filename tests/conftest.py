from targets import backend, run  # noqa: F401
