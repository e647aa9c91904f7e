"""Imports what only some users need, and says how to install it if it is missing."""

from importlib import import_module
from types import ModuleType

from armlab.errors import MissingExtraError


def require_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """`purpose` starts the message, as in "opening 'a.onnx'"."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}; install it with: pip install 'armlab[{extra}]'"
        ) from error
