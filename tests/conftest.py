from targets import run  # noqa: F401
