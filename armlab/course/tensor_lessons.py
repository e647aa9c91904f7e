"""The checks of lessons 1 to 5. A hint is given only after testing that it is true."""

import operator
from collections.abc import Callable, Iterator
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab import ops
from armlab.course.verdict import Check, Verdict, not_yet, raised, right, whole_number
from armlab.errors import ArmlabError
from armlab.memory import Tensor, TensorInfo


def bolder_lines(thin: NDArray[np.uint8], bold: Any) -> Verdict:
    """Every line is kept, and has grown into the pixels near it, by whatever operator."""
    result, lines = np.asarray(bold), np.asarray(thin) > 0
    if result.shape != lines.shape:
        return not_yet(f"Return an image of the same shape, {lines.shape}.")
    brightness = result * 255 if result.dtype == bool else result
    white = brightness >= 255
    if (lines & ~white).any():
        return not_yet("Some of the lines are dimmer or gone. The brightest neighbour should win.")
    if (brightness[~white] != 0).any():
        return not_yet("Some pixels are neither black nor white. The lines should stay sharp.")
    if (white == lines).all():
        return not_yet("Nothing changed. Which operator gives a pixel its brightest neighbour?")
    near = ops.dilate(ops.dilate(thin, 15), 15).numpy() > 0
    if (white & ~near).any():
        return not_yet("There is white far from any line. Each should grow by only a few pixels.")
    # Filling the gaps between lines is not making them bolder, so gaps do not count.
    open_ground = ops.erode(ops.dilate(thin, 7), 7).numpy() == 0
    beside = (ops.dilate(thin, 3, "cross").numpy() > 0) & open_ground
    if white[beside].mean() < 0.2:
        return not_yet("Most of the lines are as thin as they were. All of them should grow.")
    return right(f"The lines covered {lines.mean():.0%}, and now cover {white.mean():.0%}.")


def _located_elements() -> Iterator[tuple[TensorInfo, tuple[int, ...], int]]:
    """Elements of real tensors, each with the byte that changed when it was written."""
    packed = TensorInfo((4, 6), "uint8")
    for info, index in [
        (packed, (2, 3)),
        (TensorInfo((4, 6), "int16"), (2, 3)),
        (TensorInfo((2, 4, 6), "int16"), (1, 2, 3)),
        (TensorInfo((5,), "int32"), (3,)),
        (TensorInfo((2, 3, 4, 5), "uint8"), (1, 2, 1, 3)),
        (packed.extend_padding(0, 2, 0, 0), (3, 1)),
        (packed.extend_padding(1, 1, 1, 1), (2, 3)),
    ]:
        buffer, tensor = bytearray(info.nbytes), Tensor(info)
        tensor.import_memory(buffer)
        tensor[index] = 1
        yield info, index, buffer.index(1)
    table = np.zeros((4, 6), "int16")
    transposed = Tensor.from_numpy(table.T)
    transposed[3, 2] = 1
    yield transposed.info, (3, 2), table.tobytes().index(1)


def element_position(position: Callable[[TensorInfo, tuple[int, ...]], object]) -> Verdict:
    for info, index, byte in _located_elements():
        tensor = f"{info.dtype} {info.shape} with strides {info.strides}"
        try:
            answer = position(info, index)
        except Exception as error:
            hint = " A tensor may have any number of axes." if len(index) != 2 else ""
            return not_yet(f"For index {index} of {tensor}, your function {raised(error)}{hint}")
        if (yours := whole_number(answer)) is None:
            return not_yet(f"Return a whole number of bytes. You returned {brief(answer)}.")
        if yours == byte:
            continue
        if yours == byte - info.offset:
            hint = "Its first element is not at byte 0."
        elif yours * info.dtype.itemsize == byte:
            hint = "You counted elements, but strides count bytes."
        elif len(index) > 2 and yours == sum(map(operator.mul, index[:2], info.strides)):
            hint = "You used only the first two axes. Try zip(index, info.strides)."
        else:
            hint = "One step along an axis moves by that axis's stride."
        return not_yet(f"In {tensor}, {index} is at byte {byte}, and you said {yours}. {hint}")
    return right("You found every element, even in padded and transposed tensors.")


def smallest_crop(clean: Callable[[Any], Tensor], side: object) -> Verdict:
    needed = 224
    if (pixels := whole_number(side)) is None:
        return not_yet(f"The side is a whole number of pixels, and you gave {brief(side)}.")
    if not needed <= pixels <= 4 * needed:
        return not_yet(f"The side must be a little over {needed}, and you gave {pixels:,}.")
    rows, _ = clean(np.zeros((pixels, pixels), "uint8")).info.valid_region
    valid = rows.stop - rows.start
    if valid < needed:
        return not_yet("Too few are valid. How far does each window reach, on each of two sides?")
    if valid > needed:
        return not_yet("That is more than you need. A window of 7 reaches 3 from its centre.")
    return right(f"Rows and columns {rows.start} to {rows.stop - 1} are valid: exactly {needed}.")


def resize_settings(interpolation: Any, sampling: Any) -> Verdict:
    given, wanted = [0, 60, 120], [0, 36, 72, 108, 120]
    result = ops.scale(np.array([given], "uint8"), (1, 5), interpolation, sampling=sampling)
    row = result.numpy()[0].tolist()
    if row == wanted:
        return right("That is the script's resize, to the last pixel.")
    if set(row) <= set(given):
        return not_yet(f"Yours gives {row}, which only repeats pixels. The script blends them.")
    if len(set(map(operator.add, row, reversed(row)))) == 1:
        return not_yet(f"Yours gives {row}, which is symmetric. The script's leans to one side.")
    return not_yet(f"Yours gives {row}. The script's row starts with even steps of 36.")


def hidden_plate(driver: bytearray, picture: object) -> Verdict:
    """The picture describes the driver's frame, and only the plate's bytes have changed."""
    header, pitch, shape = 32, 24, (6, 20)
    buffer = np.frombuffer(driver, np.uint8)
    if len(buffer) != header + shape[0] * pitch:
        return not_yet(f"Leave the driver's buffer at {header + shape[0] * pitch} bytes.")
    if not isinstance(picture, Tensor) or picture.shape != shape or picture.dtype != "uint8":
        return not_yet(f"The picture must be a Tensor of uint8 with the shape {shape}.")
    try:
        pixels = np.asarray(picture)
    except ArmlabError:
        return not_yet("The picture has no memory. It must import the driver's buffer.")
    if not np.shares_memory(pixels, buffer):
        return not_yet("The picture has other memory. It must import the driver's buffer.")
    if pixels.strides != (pitch, 1):
        return not_yet(f"Your strides are {pixels.strides}, but the driver's pitch is {pitch}.")
    if (start := pixels.ctypes.data - buffer.ctypes.data) != header:
        where = "inside the header" if start < header else "past the first pixel"
        return not_yet(f"The picture starts at byte {start}, which is {where}.")

    plate = np.zeros(len(buffer), bool)
    plate[header:].reshape(-1, pitch)[2:4, 5:12] = True
    changed = buffer != 200
    if not changed.any():
        return not_yet("The import is right. Now assign 0 to a slice of the picture.")
    if (changed & ~plate).any():
        return not_yet("You changed bytes outside the plate. Rows and columns count from 0.")
    if missed := (plate & ~changed).sum():
        return not_yet(f"You missed {missed} of the plate's bytes. A slice stops before its end.")
    if buffer[plate].any():
        return not_yet("Those are the right bytes, but they should be 0.")
    return right("The plate is gone from the driver's buffer, and the frame was never copied.")


CHECKS: tuple[Check, ...] = (
    bolder_lines,
    element_position,
    smallest_crop,
    resize_settings,
    hidden_plate,
)
