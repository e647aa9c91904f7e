"""Converting values to a tensor's element type without changing them unnoticed."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab.errors import ArmlabError, DTypeError, ShapeError


def as_elements(
    values: ArrayLike, shape: tuple[int, ...], dtype: np.dtype[Any], subject: str
) -> NDArray[Any]:
    """Floats may be rounded to a float type. Anything else must fit exactly."""
    try:
        given = np.asarray(values)
    except ArmlabError:
        raise
    except ValueError as error:
        raise ShapeError(f"{subject}: the values make no array: {error}") from None
    if given.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
        raise DTypeError(f"{subject}: it holds {dtype} numbers, not {given.dtype}")
    if given.shape != shape:
        raise ShapeError(f"{subject}: the values have shape {given.shape}, but must have {shape}")
    if given.dtype == dtype:
        return given
    with np.errstate(invalid="ignore", over="ignore"):
        converted = given.astype(dtype)
    changed = np.isinf(converted) != np.isinf(given) if dtype.kind in "fc" else converted != given
    if changed.any():
        raise DTypeError(
            f"{subject}: {given.flat[changed.argmax()]} does not fit {dtype}. "
            f"Round or clip the values first, or convert them with .astype('{dtype}')."
        )
    return converted
