// Which element of a result the pointer and the keys choose.

/** A plane, a row and a column. */
export type Point = [number, number, number];

const MOVES: Record<string, Point> = {
  ArrowUp: [0, -1, 0],
  ArrowDown: [0, 1, 0],
  ArrowLeft: [0, 0, -1],
  ArrowRight: [0, 0, 1],
  PageUp: [-1, 0, 0],
  PageDown: [1, 0, 0],
};

function within(point: number[], lengths: Point): Point {
  return lengths.map((length, axis) =>
    Math.max(0, Math.min(point[axis] ?? 0, length - 1)),
  ) as Point;
}

/** Where a key moves the point, or null if it is no such key. It stops at the edges. */
export function moved(point: Point, key: string, lengths: Point): Point | null {
  const move = MOVES[key];
  if (!move) return null;
  return within(
    point.map((at, axis) => at + (move[axis] ?? 0)),
    lengths,
  );
}

/** The element of a plane that lies so far down and across its picture, from 0 to 1. */
export function pointInPicture(plane: number, down: number, across: number, lengths: Point): Point {
  return within([plane, Math.floor(down * lengths[1]), Math.floor(across * lengths[2])], lengths);
}

export interface Focus {
  output: number;
  point: Point;
}

/** A click pins an element, unless that very element is pinned already. */
export function pinsAfterClick(pinned: boolean, focus: Focus, clicked: Focus): boolean {
  return !pinned || focus.output !== clicked.output || `${focus.point}` !== `${clicked.point}`;
}
