// Where the stage puts each row of lanes, and how an offset becomes an element's index.
import type { LaneRow, Stage } from "./messages";

export const STAGE_HEIGHT = 184;
const [MARGIN, GAP, LABELS, WIDEST_LANE] = [12, 14, 92, 132];

export interface Placed {
  row: LaneRow;
  x: number;
  y: number;
  laneWidth: number;
  height: number;
  label: "left" | "over" | "under";
}

function sideBySide(rows: LaneRow[], width: number, y: number, label: Placed["label"]): Placed[] {
  const lanes = rows.reduce((sum, row) => sum + row.values.length, 0);
  const gaps = GAP * (rows.length - 1);
  const laneWidth = Math.min(WIDEST_LANE, (width - 2 * MARGIN - gaps) / lanes);
  let x = (width - gaps - lanes * laneWidth) / 2;
  return rows.map((row) => {
    const placed = { row, x, y, laneWidth, height: 30, label };
    x += row.values.length * laneWidth + GAP;
    return placed;
  });
}

/** A move's rows stand side by side, so that no line crosses one. Arithmetic is set out as a sum. */
export function place(stage: Stage, width: number): { above: Placed[]; below: Placed[] } {
  if (stage.isMove) {
    return {
      above: sideBySide(stage.above, width, 22, "over"),
      below: sideBySide(stage.below, width, STAGE_HEIGHT - 54, "under"),
    };
  }
  const room = width - LABELS - 2 * MARGIN;
  const stacked = (row: LaneRow, y: number, height: number): Placed => {
    const laneWidth = Math.min(
      row.values.length > 1 ? room : WIDEST_LANE,
      room / row.values.length,
    );
    return { row, x: MARGIN + LABELS, y, laneWidth, height, label: "left" };
  };
  const pitch = Math.min(40, 104 / stage.above.length);
  return {
    above: stage.above.map((row, n) => stacked(row, 8 + n * pitch, Math.min(28, pitch - 8))),
    below: stage.below.map((row) => stacked(row, STAGE_HEIGHT - 38, 30)),
  };
}

export function centreOf({ x, laneWidth }: Placed, lane: number): number {
  return x + (lane + 0.5) * laneWidth;
}

/** Null for a byte that lies between the elements, as in padding. */
export function indexAt(shape: number[], strides: number[], offset: number): number[] | null {
  const index = shape.map(() => 0);
  const axes = [...shape.keys()].filter((axis) => (shape[axis] ?? 0) > 1);
  let left = offset;
  for (const axis of axes.sort((a, b) => (strides[b] ?? 0) - (strides[a] ?? 0))) {
    const stride = strides[axis] ?? 0;
    const steps = Math.floor(left / stride);
    if (stride <= 0 || steps < 0 || steps >= (shape[axis] ?? 0)) return null;
    index[axis] = steps;
    left -= steps * stride;
  }
  return left || !shape.length ? null : index;
}
