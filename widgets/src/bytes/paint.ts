// How a cell looks. The grid and the buffer paint theirs alike, so that the eye can pair them.
import type { Painter, Rectangle } from "../shared/surface";
import type { Spot } from "./layout";

export const ROW = 18;
export const CHARACTER = 6.1;

/** `level` is the value's place, from 0 to 1, among those in view. Returns the text's colour. */
export function paintCell(
  painter: Painter,
  box: Rectangle,
  spot: Spot,
  colour: string,
  level = 0.3,
) {
  const { theme } = painter;
  switch (spot.role) {
    case "element":
      painter.fill(box, spot.child?.colour ?? colour, 0.12 + 0.43 * level);
      return theme.text;
    case "invalid":
      painter.hatch(box, spot.child?.colour ?? colour, 0.55);
      return theme.muted;
    case "padding":
      painter.fill(box, theme.muted, 0.06);
      painter.hatch(box, theme.muted, 0.22);
      return theme.muted;
    case "parent":
      painter.fill(box, theme.muted, 0.13);
      return theme.muted;
    case "other":
      return theme.muted;
  }
}

/** Marks a cell that the last write changed. */
export function paintChanged(painter: Painter, [x, y, width, height]: Rectangle) {
  painter.fill([x, y + height - 2, width, 2], painter.theme.error);
}

export function differs(now: DataView, before: DataView | null, at: number, size: number): boolean {
  if (!before) return false;
  for (let byte = at; byte < at + size; byte++) {
    if (now.getUint8(byte) !== before.getUint8(byte)) return true;
  }
  return false;
}
