"""Turns Python's and NumPy's failures to allocate into armlab's own."""

from collections.abc import Iterator
from contextlib import contextmanager

from armlab.errors import AllocationError, ArmlabError


@contextmanager
def memory_to(action: str) -> Iterator[None]:
    try:
        yield
    except ArmlabError:
        raise
    except MemoryError as error:
        detail = f" ({error})" if str(error) else ""
        raise AllocationError(f"there is not enough memory to {action}{detail}") from None
