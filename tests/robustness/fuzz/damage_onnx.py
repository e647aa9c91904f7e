"""Changes to ONNX files that keep most of their structure, and so reach far."""

from contextlib import suppress

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from robustness.fuzz.damage import WORDS, number_like

from armlab.formats.onnx.translations import TRANSLATIONS


def fields(message):
    """Each (message, field) that is set, at any depth."""
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            for part in value if field.is_repeated else [value]:
                yield from fields(part)


def changed(value, field, names, random):
    if isinstance(value, bytes):
        words = np.frombuffer(value, np.uint8).copy()
        words[random.randrange(len(words))] = random.choice([0, 1, 2, 127, 128, 255])
        return words.tobytes()
    if isinstance(value, str):
        return random.choice(
            sorted(TRANSLATIONS) if field.name == "op_type" else [*names, WORDS[2], ""]
        )
    return number_like(value, random)


def damage_onnx(data, random, seeds):
    if not random.randrange(10):
        place = random.randrange(len(data) or 1)
        return data[:place] + random.randbytes(1) + data[place + 1 :]
    with suppress(DecodeError, IndexError, TypeError, ValueError):
        model = onnx.ModelProto.FromString(data)
        names = [name for node in model.graph.node for name in node.input]
        for _ in range(random.randint(1, 2)):
            message, field = random.choice(list(fields(model.graph)))
            value = getattr(message, field.name)
            if not field.is_repeated and not field.message_type:
                setattr(message, field.name, changed(value, field, names, random))
            elif not field.is_repeated:
                message.ClearField(field.name)
            elif field.message_type or not random.randrange(4):
                del value[random.randrange(len(value))]
            else:
                place = random.randrange(len(value))
                value[place] = changed(value[place], field, names, random)
        return model.SerializeToString()
    return random.choice(seeds)
