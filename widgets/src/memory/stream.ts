// The picture of one of a stream's tensors.

import { inkOn } from "../shared/colours";
import type { Size } from "../shared/hooks";
import type { Painter, Picture, Rectangle } from "../shared/surface";
import type { Column, Slots, Turn } from "./messages";

const GAP = 12;
const LANE_GAP = 4;
const GUTTER = 22;

function paintWhole(painter: Painter, box: Rectangle, column: Column, turn: number) {
  const { theme } = painter;
  const [left, top, width, height] = box;
  const edge = (row: number) => top + Math.round((row * height) / column.turns.length);
  const written = column.turns.flatMap((needed, row): Rectangle[] =>
    needed <= turn ? [[left, edge(row), width, edge(row + 1) - edge(row)]] : [],
  );
  painter.fill(box, theme.sunken);
  if (written.length > 0) painter.clipped(written, () => painter.picture(column.picture, box));
  if (column.ring) painter.fill(box, theme.sunken, 0.55);
  painter.outline(
    box,
    column.ring ? theme["line-strong"] : column.colour,
    1,
    column.ring ? [3, 3] : [],
  );
}

/** Runs of consecutive rows. */
function windowsOf(rows: number[]): [begin: number, end: number][] {
  const held = new Set(rows.filter((row) => row >= 0));
  return [...held]
    .filter((row) => !held.has(row - 1))
    .map((begin) => {
      let end = begin + 1;
      while (held.has(end)) end++;
      return [begin, end];
    });
}

/** `mostSlots` is that of any ring in the stream, so that all are drawn to one scale. */
export function paintColumn(
  painter: Painter,
  { width, height }: Size,
  column: Column,
  slots: Slots | null,
  { turn, last }: Turn,
  mostSlots: number,
) {
  const { theme } = painter;
  const { ring, colour } = column;
  const slotHeight = Math.min(12, (0.45 * height) / mostSlots);
  const below = Math.ceil(slotHeight * mostSlots) + GAP + LANE_GAP;
  const whole: Rectangle = [0, 0, width, Math.max(1, height - below)];
  paintWhole(painter, whole, column, turn);
  if (!ring || !slots) return;

  const level = (row: number) => Math.round((row * whole[3]) / column.height);
  const isFresh = (row: number) =>
    last !== null && column.writers.includes(last[0]) && last[2] <= row && row < last[3];
  for (const [begin, end] of windowsOf(slots.rows)) {
    const box: Rectangle = [0, level(begin), width, Math.max(2, level(end) - level(begin))];
    painter.clipped(box, () => painter.picture(column.picture, whole));
    painter.outline([0, box[1] - 1, width, box[3] + 2], colour, 1.5);
  }

  const top = whole[3] + GAP;
  const middle = width / 2;
  const arrow = [-4, 0, 4].map((x): [number, number] => [middle + x, top - (x ? 8 : 4)]);
  painter.line(arrow, theme.muted, 1.25);
  const gutter = slotHeight >= 9 ? GUTTER : 5;
  const laneGap = LANE_GAP / Math.max(1, ring.lanes - 1);
  slots.rows.forEach((row, slot) => {
    const shift = Math.floor(slot / ring.rows) * laneGap;
    const [y, next] = [slot, slot + 1].map((at) => Math.round(top + shift + at * slotHeight));
    const tall = Math.max(1, (next ?? 0) - (y ?? 0) - (slotHeight > 3 ? 1 : 0));
    const box: Rectangle = [0, y ?? 0, width, tall];
    painter.fill(box, theme.sunken);
    painter.fill([0, box[1], gutter, tall], colour, row < 0 ? 0.25 : 1);
    if (row < 0) return;
    painter.clipped([gutter, box[1], width - gutter, tall], () =>
      painter.picture(rowOf(slots.picture, slot), [gutter, box[1], width - gutter, tall]),
    );
    if (gutter === GUTTER) {
      const style = { colour: inkOn(colour), align: "right" } as const;
      painter.text(String(row), gutter - 2, box[1] + tall / 2, { ...style, width: gutter });
    }
    if (isFresh(row)) painter.outline(box, theme.text, 1.5);
  });
}

function rowOf({ pixels, columns }: Picture, row: number): Picture {
  const start = pixels.byteOffset + 4 * columns * row;
  return { pixels: new DataView(pixels.buffer, start, 4 * columns), columns };
}
