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

/** Strokes the path over a dark one, so that it shows on any picture. */
function strokeWithShadow(context: Context, colour: string, width: number) {
  context.strokeStyle = "rgb(0 0 0 / 60%)";
  context.lineWidth = width + 1.75;
  context.stroke();
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

function trace(context: Context, places: number[]) {
  for (let k = 0; k < places.length; k += 2) {
    context[k ? "lineTo" : "moveTo"](places[k] ?? 0, places[k + 1] ?? 0);
  }
}

/** A box, which may be turned, with its keypoints and the bones between them. */
function drawShapes(context: Context, mark: Mark, onStage: (places: number[]) => number[]) {
  const { colour = MARK_COLOUR, points = [], bones = [] } = mark;
  context.beginPath();
  trace(context, onStage(mark.at));
  context.closePath();
  for (const bone of bones) trace(context, onStage(bone));
  strokeWithShadow(context, colour, 1.75);
  context.beginPath();
  for (const [x = 0, y = 0] of points.map(onStage)) {
    const radius = bones.length ? 2.5 : 1.75;
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.fillStyle = bones.length ? "#ffffff" : colour;
  strokeWithShadow(context, context.fillStyle, 0.25);
  context.fill();
}

/** Above the box's first corner, and within the picture. */
function drawLabel(context: Context, mark: Mark, corner: number[], picture: Corners) {
  const { label, colour = MARK_COLOUR } = mark;
  const [left, top, right, bottom] = picture;
  if (!label) return;
  const width = context.measureText(label).width + 8;
  const x = Math.max(left, Math.min((corner[0] ?? 0) - 1, right - width));
  const y = Math.max(top, Math.min((corner[1] ?? 0) - 15, bottom - 15));
  context.fillStyle = colour;
  context.fillRect(x, y, width, 15);
  context.fillStyle = inkOn(colour);
  context.fillText(label, x + 4, y + 11);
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

export function drawMarks(context: Context, picture: Picture, at: Placement) {
  const { marks, channel, width, height } = picture;
  const onStage = (places: number[]) =>
    places.map((place, axis) => (axis % 2 ? at.top : at.left) + place * at.cell) as Corners;
  if (channel === "boxes" || channel === "keypoints") {
    const whole = onStage([0, 0, width, height]);
    const bestLast = [...marks].reverse();
    context.save();
    context.beginPath();
    context.rect(at.left, at.top, width * at.cell, height * at.cell);
    context.clip();
    context.font = `600 11px ${token(context.canvas, "--al-font")}`;
    context.lineJoin = "round";
    for (const mark of bestLast) drawShapes(context, mark, onStage);
    for (const mark of bestLast) drawLabel(context, mark, onStage(mark.at), whole);
    context.restore();
    return;
  }
  context.beginPath();
  for (const corners of marks.map((mark) => onStage(mark.at))) {
    const [x, y] = corners;
    const radius = channel === "flow" ? 0.75 : 3;
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
    if (channel === "flow") traceArrow(context, corners);
  }
  strokeWithShadow(context, MARK_COLOUR, 1.25);
}
