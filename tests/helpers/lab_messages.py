"""Drives a Lab's Python side with the messages that the browser sends."""

import pytest

import armlab as al


def send(view, action, *buffers, **values):
    """Returns the answer, as `ask` does in the browser."""
    answers, sending = [], view.send

    def keep_answer(message, *rest):
        answers.append(message["answer"]) if "ticket" in message else sending(message, *rest)

    view.send = keep_answer
    try:
        view._receive(view, {"action": action, "values": values, "ticket": 0}, list(buffers))
    finally:
        del view.send
    return answers[0]


def add(lab, *operators):
    for operator in operators:
        send(lab, "add", operator=operator)


def set_parameter(lab, node, name, value, moving=False):
    send(lab, "set", node=node, name=name, value=value, moving=moving)


def upload(lab, files):
    """`files` has the bytes for each name, or for "folder/name". Returns whether it was taken."""
    paths = [path.rpartition("/") for path in files]
    offered = [
        {"name": name, "size": len(data), "folder": folder or None}
        for (folder, _, name), data in zip(paths, files.values(), strict=True)
    ]
    wanted = send(lab, "start_upload", key=1, files=offered)
    for index in wanted or ():
        data = list(files.values())[index]
        for start in range(0, len(data), 100_000):
            send(lab, "upload", memoryview(data[start : start + 100_000]), key=1, index=index)
    return wanted is not None


def drop_all(lab, files, target=None, role="drop"):
    if upload(lab, files):
        send(lab, "open_upload", key=1, role=role, target=target)


def drop(lab, name, data, target=None):
    drop_all(lab, {name: data}, target)


def paste(lab, copied):
    upload(lab, {"copied": (copied or "").encode()})
    return send(lab, "paste_upload", key=1)


def node(lab, name):
    return next(node for node in lab._pipeline["nodes"] if node["name"] == name)


def tensors(lab):
    """What the thumbnails and the preview show, once they have caught up."""
    lab._session.wait()
    return lab._tensors.contents


def picture(lab):
    """What the preview shows, once it has caught up."""
    lab._session.wait()
    lab._preview._wait()
    return lab._preview._shown["picture"]


@pytest.fixture
def new_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labs = []

    def make(source=None):
        labs.append(al.Lab(source))
        return labs[-1]

    yield make
    for lab in labs:
        lab.close()
