"""Changes to models and pipeline files that keep most of their structure, and so reach far."""

import copy
import json
import math
import struct
from contextlib import suppress

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from armlab.graph.operator import OPERATORS
from armlab.memory.info import DTYPE_NAMES, LAYOUTS

EDGES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 63, 64, 127, 128, 255, 256, 4096, 65535, 65536]
EDGES += [-1, -2, -3, -128, -129, 10**6, 2**30, 2**31 - 1, -(2**31)]
REALS = [0.0, -0.0, 0.5, 1.0, -1.0, 1e-3, 1e-45, 1e-38, 1e-20, 1e9, 1e20, 3.4e38, -3.4e38]
WORDS = ["", " ", "é", "\ud800", "a\nb", "<b>'\"", "folded", "operand", "constant", "result"]
WORDS += [*DTYPE_NAMES, *LAYOUTS, "cpu", "reference", "float64", "i4,f4", "(9,)u1", "{", "a.0"]
STRANGERS = [None, True, [], {}, [[]], [None], 2**31, 2**53, 2**63, 2**64, 10**400, 1e308, "x"]
# Lists that a part may have and that the seeds often leave out.
ABSENT = ("shape", "shapeSignature", "scale", "zeroPoint", "newShape", "squeezeDims")
KEYS = ("layout", "quantization", "position", "outputs", "backend", "declared", "axis", "values")


def places(part):
    """Each (container, key) in a tree of lists, dictionaries and the schema's tables."""
    part = getattr(part, "__dict__", part)
    if isinstance(part, dict | list):
        for key in list(part) if isinstance(part, dict) else range(min(len(part), 24)):
            yield part, key
            yield from places(part[key])


def number_like(value, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, float):
        return random.choice([*REALS, value * random.uniform(-4, 4), math.inf, math.nan])
    near = value + random.choice([-2, -1, 1, 2, value])
    return random.choice([near, random.randrange(10), random.choice(EDGES)])


def list_like(items, random):
    items, place = list(items), random.randint(0, len(items))
    match random.randrange(5) if items else 0:
        case 0:
            items.insert(place, copy.deepcopy(random.choice(items)) if items else 1)
        case 1:
            del items[place - 1]
        case 2:
            random.shuffle(items)
        case 3:
            del items[place:]
        case 4 if isinstance(items[0], int | float):
            items[place - 1] = number_like(items[place - 1], random)
    return items


def damage_bytes(data, random):
    if not data or not random.randrange(12):
        return data[: random.randint(0, len(data))]
    changed = bytearray(data)
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(data))
        if random.randrange(2):
            changed[place] = random.choice([0, 1, 255, random.randrange(256), data[place] ^ 4])
        else:
            real = random.choice([*REALS, math.inf, -math.inf, math.nan])
            word = random.choice([struct.pack("<i", random.choice(EDGES)), struct.pack("<f", real)])
            changed[place & ~3 : (place & ~3) + 4] = word
    return bytes(changed[: len(data)])


def damage_model(data, random, seeds):
    """Mostly a sound flatbuffer with other contents. Else, or if `data` is past that, any bytes."""
    if random.randrange(4) and len(data) < 1 << 16:
        with suppress(Exception):  # the schema's binding fails in many ways
            model = schema.ModelT.InitFromPackedBuf(data)
            for _ in range(random.choice([1, 1, 2, 4])):
                _change_model(model, random, seeds)
            builder = flatbuffers.Builder(0)
            builder.Finish(model.Pack(builder), b"TFL3")
            return bytes(builder.Output())
    return damage_bytes(data, random)


def _change_model(model, random, seeds):
    graph = model.subgraphs[0]
    tensor, operator = random.choice(graph.tensors), random.choice(graph.operators)
    match random.randrange(12):
        case 0:
            _add_operator(model, schema.ModelT.InitFromPackedBuf(random.choice(seeds)), random)
        case 1:
            tensor.shape = list_like(tensor.shape.tolist(), random)
        case 2:
            was, kind = tensor.type, random.randrange(19)
            for each in graph.tensors if random.randrange(2) else [tensor]:
                each.type = kind if each.type == was else each.type
        case 3:  # an input becomes a constant, or the other way round
            model.buffers.append(buffer := schema.BufferT())
            buffer.data = np.frombuffer(random.randbytes(4096), np.uint8)
            index = random.choice(list(operator.inputs))
            graph.tensors[index].buffer = len(model.buffers) - 1
            graph.inputs = sorted({*graph.inputs} ^ {index})
        case 4 | 5:
            held = random.choice([each for each in model.buffers if each.data is not None])
            held.data = np.frombuffer(damage_bytes(bytes(held.data), random), np.uint8)
        case 6 | 7:
            _change_field(operator.builtinOptions or operator, random)
        case 8:
            _change_field(tensor.quantization or tensor, random)
        case _:
            _change_field(model, random)


def _change_field(table, random):
    part, key = random.choice([(p, k) for p, k in places(table) if p[k] is not None or k in ABSENT])
    value = part[key]
    if isinstance(value, int | float):
        part[key] = number_like(value, random)
    elif isinstance(value, np.ndarray) and value.dtype == np.uint8:
        part[key] = np.frombuffer(damage_bytes(value.tobytes(), random), np.uint8)
    elif isinstance(value, bytes):
        part[key] = random.choice([*WORDS, "t0", "t1"]).encode(errors="surrogatepass")
    elif isinstance(value, np.ndarray | list | None):
        items = value.tolist() if isinstance(value, np.ndarray) else value
        part[key] = list_like(items or [], random)
    else:
        part[key] = None


def _add_operator(model, other, random):
    """Appends another model's operators, with a tensor of this one for their first input."""
    graph, more = model.subgraphs[0], other.subgraphs[0]
    moved = {index: len(graph.tensors) + index for index in range(len(more.tensors))} | {-1: -1}
    moved[more.inputs[0]] = random.choice([*graph.outputs, random.randrange(len(graph.tensors))])
    for tensor in more.tensors:
        tensor.buffer += len(model.buffers)
    for operator in more.operators:
        operator.opcodeIndex += len(model.operatorCodes)
        operator.inputs = [moved[index] for index in operator.inputs]
        operator.outputs = [moved[index] for index in operator.outputs]
    graph.inputs = [*graph.inputs, *(moved[index] for index in more.inputs[1:])]
    graph.outputs = [moved[index] for index in more.outputs]
    graph.tensors += more.tensors
    graph.operators += more.operators
    model.buffers += other.buffers
    model.operatorCodes += other.operatorCodes


def damage_pipeline(data, random, seeds):
    """Mostly sound JSON with other contents."""
    if random.randrange(16):
        with suppress(Exception):  # it may lack any part
            document = json.loads(data)
            for _ in range(random.choice([1, 1, 2, 4])):
                _change_pipeline(document, random, seeds)
            return json.dumps(document).encode()
    return damage_bytes(data, random)


def _change_pipeline(document, random, seeds):
    node, given = random.choice(document["nodes"]), random.choice(document["inputs"])
    match random.randrange(12):
        case 0 | 1:
            _add_node(document, json.loads(random.choice(seeds)), random)
        case 2 | 3:
            shape = list_like(given["shape"], random)
            key, value = random.choice([("shape", shape), ("dtype", random.choice(DTYPE_NAMES))])
            for each in document["inputs"] if random.randrange(2) else [given]:
                each[key] = value
        case 4 | 5 | 6 | 7 if parameters := OPERATORS[node["operator"]].parameters:
            parameter = random.choice(parameters)
            node["parameters"][parameter.name] = _allowed(parameter, node["parameters"], random)
        case 8:  # an input becomes a constant
            count = min(math.prod(given["shape"]), 4096)
            values = [random.choice([0, 1, 2, 100]) for _ in range(count)]
            document["inputs"].remove(given)
            given.pop("layout", None)
            document["constants"].append(given | {"values": values})
        case _:
            everywhere = list(places(document))
            (part, key), (source, origin) = random.choices(everywhere, k=2)
            if isinstance(part, dict) and not random.randrange(6):
                key = random.choice(KEYS)
                part.setdefault(key, None)
            choices = [_like(part[key], random), source[origin], random.choice(STRANGERS)]
            part[key] = copy.deepcopy(random.choice(choices))


def _allowed(parameter, parameters, random):
    """A value that its kind may well let through, such as an end of its range."""
    described = parameter.describe()
    values = [*described.get("choices", ())]
    values += [described[end] for end in ("minimum", "maximum") if end in described]
    now = parameters.get(parameter.name) or described.get("suggested") or described["default"]
    return random.choice([*values, _like(now, random), _like(now, random), now, None])


def _like(value, random):
    if isinstance(value, int | float):
        number = number_like(value, random)
        return number if math.isfinite(number) else 1e308
    if isinstance(value, list | tuple):
        if value and random.randrange(2):
            place = random.randrange(len(value))
            return [*value[:place], _like(value[place], random), *value[place + 1 :]]
        return list_like(value, random)
    return random.choice(WORDS if isinstance(value, str) else [*EDGES, [1, 2]])


def _add_node(document, other, random):
    """Appends another file's nodes, with a value of this one for their first input."""
    prefix, (first, *inputs) = f"{len(document['nodes'])}/", other["inputs"]
    source = random.choice([document["outputs"][-1]["value"], document["inputs"][0]["name"]])

    def moved(name):
        return source if name == first["name"] else name and prefix + name

    for key, entries in (other | {"inputs": inputs}).items():
        for entry in entries if key in ("inputs", "constants", "nodes", "outputs") else ():
            entry |= {field: moved(entry[field]) for field in ("name", "value") if field in entry}
            for field in {"inputs", "outputs"} & set(entry):
                entry[field] = [moved(name) for name in entry[field]]
    document["outputs"] = document["outputs"][: random.randrange(2)] + other["outputs"]
    document["inputs"] += inputs
    document["constants"] += other["constants"]
    document["nodes"] += other["nodes"]
