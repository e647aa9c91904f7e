"""Trains the packaged detector of parcels' labels on drawn scenes. It needs PyTorch.

    .venv/bin/python tools/train_label_detector.py

It takes about two minutes. Its outputs have the form of MediaPipe's detectors, with one anchor in
each cell of 8 pixels, and two keypoints: the middles of a label's left and right edges.
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import nn

import armlab as al
from armlab import ops
from armlab.formats.samples.scenes import Parcel, draw_doorstep, draw_parcel
from armlab.graph.graph import structure_of
from armlab.graph.metadata import Metadata, TensorMetadata

FILE = Path(__file__).parent.parent / "armlab/formats/samples/parcel_labels.tflite"
SIDE, STRIDE, SCENES, STEPS, BATCH = 128, 8, 4000, 1600, 24
LAYERS = ((3, 8, 2), (8, 16, 2), (16, 24, 2), (24, 24, 1), (24, 24, 1))  # channels, and the stride
CELLS = (np.indices((SIDE // STRIDE,) * 2).reshape(2, -1)[::-1].T + 0.5) * STRIDE


def background(random, others):
    """A part of a drawn scene, or smooth noise, with clutter that is no label."""
    if random.random() < 0.6:
        scene = others[random.integers(len(others))]
        left, top, side = *random.uniform(0, 0.2, 2), random.uniform(0.5, 0.8)
        image = scene.resize(
            (256, 256), box=np.array([left, top, left + side, top + side]) * scene.height
        )
    else:
        noise = random.integers(0, 256, (*random.integers(2, 40, 2), 3), np.uint8)
        image = Image.fromarray(noise).resize((256, 256))
    pen = ImageDraw.Draw(image)
    for _ in range(random.integers(12)):
        corner, colour = (
            random.uniform(0, 230, 2),
            random.integers(0, 256, 3) // random.integers(1, 9),
        )
        shape = pen.ellipse if random.random() < 0.5 else pen.rectangle
        shape([*corner, *(corner + random.uniform(4, 70, 2))], tuple(colour.tolist()))
    return image


def scene(random, others):
    """The pixels, and for each cell the six numbers of its box, and 1 if it has one."""
    image, targets = background(random, others), np.zeros((len(CELLS), 9), "f4")
    centres = random.permutation([(0.27, 0.33), (0.73, 0.35), (0.3, 0.68), (0.7, 0.66)])
    for centre in centres[: random.integers(3)] + random.uniform(-0.1, 0.1, 2):
        colour = tuple((np.array([190, 145, 95]) + random.integers(-50, 50, 3)).tolist())
        parcel = Parcel(
            *centre,
            random.uniform(0.07, 0.17),
            random.uniform(-30, 30),
            random.integers(10),
            colour,
        )
        draw_parcel(image, parcel)
        moves, side, turn = centre * SIDE - CELLS, parcel.side * SIDE, np.radians(parcel.degrees)
        edge = side / 2 * np.array([np.cos(turn), np.sin(turn)])
        rows = np.c_[
            moves, np.full((len(moves), 2), side), moves - edge, moves + edge, np.ones(len(moves))
        ]
        near = abs(moves).max(axis=1) < 0.8 * STRIDE
        targets[near] = rows[near]
    pixels, bar = np.array(image.reduce(2)), random.choice([0, 16, 16, 20])
    pixels[:bar] = pixels[SIDE - bar :] = 0  # a letterbox's
    return pixels, targets


def train(random):
    others = [Image.fromarray(x) for x in (draw_doorstep(()), al.sample_image().numpy())]
    images, targets = map(
        torch.from_numpy,
        map(np.stack, zip(*(scene(random, others) for _ in range(SCENES)), strict=True)),
    )
    blocks = [
        nn.Sequential(nn.Conv2d(a, b, 3, s, 1, bias=False), nn.BatchNorm2d(b), nn.ReLU())
        for a, b, s in LAYERS
    ]
    net = nn.Sequential(*blocks, nn.Conv2d(LAYERS[-1][1], 9, 1)).to(
        memory_format=torch.channels_last
    )
    net[-1].bias.data[8] = -4
    optimizer = torch.optim.AdamW(net.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.015, total_steps=STEPS)
    for _ in range(STEPS):
        chosen = torch.randint(SCENES, (BATCH,))
        x = (
            images[chosen].permute(0, 3, 1, 2) * (0.7 + 0.4 * torch.rand(BATCH, 3, 1, 1)) / 127.5
            - 1
        )
        found, wanted = net(x).flatten(2).transpose(1, 2), targets[chosen]
        has_box = wanted[..., 8] > 0
        loss = 20 * nn.functional.binary_cross_entropy_with_logits(found[..., 8], wanted[..., 8])
        loss += 4 * (found[has_box][:, :8] - wanted[has_box][:, :8] / STRIDE).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return net.eval()


def as_graph(net):
    def weights(layer, scale=1):
        return (layer.weight.detach().permute(0, 2, 3, 1) * scale).numpy().copy(), (
            layer.bias.detach() * scale
        ).numpy().ravel()

    graph = al.Graph()
    x = graph.input("image", (1, SIDE, SIDE, 3), "float32")
    for number, (block, (_, _, stride)) in enumerate(zip(net, LAYERS, strict=False)):
        fused = nn.utils.fuse_conv_bn_eval(block[0], block[1])
        x = ops.conv2d(
            x,
            *weights(fused),
            stride=stride,
            padding=1,
            activation="relu",
            name=f"conv_{number + 1}",
        )
    for name, rows, scale in (("regressors", slice(0, 8), STRIDE), ("logits", slice(8, 9), 1)):
        head = ops.conv2d(x, *(each[rows] for each in weights(net[-1], scale)), name=f"{name}_head")
        graph.output(name, ops.reshape(head, (1, len(CELLS), -1), name=name))
    structure_of(graph).metadata = Metadata(
        name="Parcel label detector",
        description="Finds the dark labels of drawn parcels. Trained on drawn scenes only.",
        tensors={
            "image": TensorMetadata(name="image", content="image", mean=(127.5,), std=(127.5,))
        },
    )
    return graph


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    as_graph(train(np.random.default_rng(0))).save(FILE)
    print(f"{FILE.name}: {FILE.stat().st_size:,} bytes")
