"""The numbers in the schema of a model's metadata, tflite-support's metadata_schema.fbs.

No small package binds it, so its reader and its writer go by the numbers of fields.
"""

from enum import IntEnum

from armlab.graph.metadata import BoxCoordinates, BoxType, ScoreTransform

IDENTIFIER = b"M001"

# The fields of each table, in their order.
Model = IntEnum("Model", "NAME DESCRIPTION VERSION SUBGRAPHS AUTHOR LICENSE", start=0)
Subgraph = IntEnum("Subgraph", "NAME DESCRIPTION INPUTS OUTPUTS", start=0)
Tensor = IntEnum("Tensor", "NAME DESCRIPTION AXES CONTENT PROCESSING STATISTICS FILES", start=0)
Union = IntEnum("Union", "KIND VALUE", start=0)  # of a content, and of a step of processing
Boxes = IntEnum("Boxes", "ORDER TYPE COORDINATES", start=0)
File = IntEnum("File", "NAME DESCRIPTION KIND", start=0)

# The values of each enumeration.
CONTENTS = ("", "features", "image", "boxes", "audio")
RGB, GRAY = 1, 2  # colour spaces
NORMALIZATION, CALIBRATION, THRESHOLD = 1, 2, 3  # kinds of processing
AXIS_LABELS, VALUE_LABELS, CALIBRATION_FILE = 2, 3, 4  # kinds of file
BOX_TYPES: tuple[BoxType, ...] = ("corners", "corners", "top_left", "center")  # 0 is unknown
COORDINATES: tuple[BoxCoordinates, ...] = ("fractions", "pixels")
TRANSFORMS: tuple[ScoreTransform, ...] = ("identity", "log", "logit")
