"""Drives a Lab's Python side with the messages that the browser sends."""


def send(lab, action, **values):
    lab._receive(lab, {"action": action, "values": values}, [])


def add(lab, *operators):
    for operator in operators:
        send(lab, "add", operator=operator)


def set_parameter(lab, node, name, value, moving=False):
    send(lab, "set", node=node, name=name, value=value, moving=moving)


def drop(lab, name, data, target=None):
    pieces = [data[start : start + 1000] for start in range(0, len(data) or 1, 1000)]
    wanted = [lab._on_upload("key", name, len(data), target, [memoryview(p)]) for p in pieces]
    assert wanted == [True] * (len(pieces) - 1) + [False]


def node(lab, name):
    return next(node for node in lab._pipeline["nodes"] if node["name"] == name)


def picture(lab):
    """What the preview shows, once it has caught up."""
    lab._session.wait()
    lab._preview._worker.wait()
    return lab._preview._shown["picture"]
