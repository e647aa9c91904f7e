// What the preview draws over its picture.

import { inkOn, token } from "../shared/colours";
import type { Placement } from "./camera";
import type { Mark, Picture, Tiles } from "./messages";

type Context = CanvasRenderingContext2D;

const MARK_COLOUR = "#f0e442";

/** Parts the feature maps, and numbers them once there is room. */
export function drawTiles(context: Context, tiles: Tiles, at: Placement) {
  const [width, height] = [tiles.width * at.cell, tiles.height * at.cell];
  const places = Math.ceil(tiles.maps / tiles.columns) * tiles.columns;
  const gap = Math.min(width, height) > 16 ? 2 : 1;
  context.font = `10px ${token(context.canvas, "--al-font")}`;
  context.textAlign = "left";
  context.textBaseline = "top";
  for (let index = 0; index < places; index++) {
    const x = Math.round(at.left + (index % tiles.columns) * width);
    const y = Math.round(at.top + Math.floor(index / tiles.columns) * height);
    if (index >= tiles.maps) {
      context.clearRect(x, y, width + 1, height + 1);
      continue;
    }
    if (x > 0) context.clearRect(x - 1, y, gap, height + 1);
    if (y > 0) context.clearRect(x, y - 1, width + 1, gap);
    if (Math.min(width, height) < 44) continue;
    context.fillStyle = "rgb(0 0 0 / 55%)";
    context.fillRect(x + 1, y + 1, context.measureText(String(index)).width + 4, 12);
    context.fillStyle = "#ffffff";
    context.fillText(String(index), x + 3, y + 2);
  }
}

function drawBox(context: Context, mark: Mark, [left, top, right, bottom]: Corners) {
  const { label = "", colour = MARK_COLOUR } = mark;
  context.strokeStyle = context.fillStyle = colour;
  context.strokeRect(left, top, right - left, bottom - top);
  if (!label) return;
  const [x, y] = [Math.max(0, left - 1), Math.max(0, top - 1)];
  context.fillRect(x, y, context.measureText(label).width + 8, 16);
  context.fillStyle = inkOn(colour);
  context.fillText(label, x + 4, y + 12);
}

function traceArrow(context: Context, [x, y, endX, endY]: Corners) {
  const angle = Math.atan2(endY - y, endX - x);
  const barb = Math.min(5, Math.hypot(endX - x, endY - y) / 2);
  context.moveTo(x, y);
  context.lineTo(endX, endY);
  for (const turn of [-0.5, 0.5]) {
    context.moveTo(endX, endY);
    context.lineTo(endX - barb * Math.cos(angle + turn), endY - barb * Math.sin(angle + turn));
  }
}

type Corners = [number, number, number, number];

export function drawMarks(context: Context, { marks, channel }: Picture, at: Placement) {
  const onStage = (mark: Mark) =>
    mark.at.map((place, axis) => (axis % 2 ? at.top : at.left) + place * at.cell) as Corners;
  if (channel === "boxes") {
    context.font = `600 11px ${token(context.canvas, "--al-font")}`;
    context.lineWidth = 2;
    // The best box comes first, and must lie on top.
    for (const mark of [...marks].reverse()) drawBox(context, mark, onStage(mark));
    return;
  }
  context.beginPath();
  for (const corners of marks.map(onStage)) {
    const [x, y] = corners;
    const radius = channel === "flow" ? 0.75 : 3;
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
    if (channel === "flow") traceArrow(context, corners);
  }
  for (const [colour, width] of [["rgb(0 0 0 / 60%)", 3] as const, [MARK_COLOUR, 1.25] as const]) {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.stroke();
  }
}
