"""Each of TFLite's operators as a call of armlab's, one module a family."""

from armlab.formats.tflite.context import CUSTOM_TRANSLATIONS, TRANSLATIONS, Translation
from armlab.formats.tflite.reader import OperatorRecord
from armlab.formats.tflite.translations import (
    control,
    elements,
    irregular,
    layers,
    recurrent,
    shapes,
    slices,
)

__all__ = ["elements", "find_translation", "irregular", "layers", "recurrent", "shapes", "slices"]


def find_translation(record: OperatorRecord) -> Translation | None:
    if not record.is_filed:
        return control.INLINED[record.kind]
    return (TRANSLATIONS if record.custom_options is None else CUSTOM_TRANSLATIONS).get(record.kind)
