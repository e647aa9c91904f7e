// Where things lie in the arena's chart: steps across, addresses up, and the strip beside them.

import type { Size } from "../shared/hooks";
import type { Rectangle } from "../shared/surface";
import { holderOf, spanOf } from "./arena";
import type { Arena, Occupant } from "./messages";

export const LEFT = 56;
const TOP = 22;
const AXIS = 22;
const LANE = 14;
const ALL_LANES = 56;
/** A budget of more arenas than this would flatten the tensors, so its line is left out. */
const TALLEST_ROOM = 2.5;

/** The part of the chart that is in view. */
export interface Zoom {
  steps: [number, number];
  bytes: [number, number];
}

export class Frame {
  readonly plot: Rectangle;
  readonly strip: Rectangle;
  /** The plot and, below it, a lane for each input and output. */
  readonly area: Rectangle;
  readonly lanes: string[];
  readonly laneHeight: number;
  readonly zoom: Zoom;

  constructor(
    readonly arena: Arena,
    readonly size: Size,
    zoom: Zoom | null,
    /** The bytes that a budget leaves to the arena. */
    readonly room: number | null,
  ) {
    const outside = arena.occupants.filter(({ kind }) => kind !== "arena");
    this.lanes = [...new Set(outside.map(({ storage }) => storage))];
    this.laneHeight = Math.min(LANE, ALL_LANES / this.lanes.length);
    const below = this.lanes.length ? this.lanes.length * this.laneHeight + 6 : 0;
    const stripWidth = arena.address === null ? 28 : size.width < 520 ? 56 : 84;
    const width = Math.max(1, size.width - LEFT - stripWidth - 20);
    const height = Math.max(1, Math.floor(size.height - TOP - AXIS - below));
    this.plot = [LEFT, TOP, width, height];
    this.area = [LEFT, TOP, width, height + below];
    this.strip = [LEFT + width + 10, TOP, stripWidth, height];
    const [first, last] = spanOf(arena);
    const showsRoom = room !== null && room <= TALLEST_ROOM * arena.bytes;
    this.zoom = zoom ?? {
      steps: [first, Math.max(last, first + 1)],
      bytes: [0, Math.max(1, arena.bytes, showsRoom ? room * 1.1 : 0)],
    };
  }

  x(step: number): number {
    const [from, to] = this.zoom.steps;
    return Math.round(LEFT + ((step - from) / (to - from)) * this.plot[2]);
  }

  y(address: number): number {
    const [from, to] = this.zoom.bytes;
    return Math.round(TOP + ((to - address) / (to - from)) * this.plot[3]);
  }

  stepAt(x: number): number {
    const [from, to] = this.zoom.steps;
    return from + ((x - LEFT) / this.plot[2]) * (to - from);
  }

  addressAt(y: number): number {
    const [from, to] = this.zoom.bytes;
    return to - ((y - TOP) / this.plot[3]) * (to - from);
  }

  /** At least a pixel each way, with a gap to its neighbours where there is room. */
  box(start: number, end: number, offset: number, size: number): Rectangle {
    const [x, y] = [this.x(start), this.y(offset + size)];
    const [width, height] = [this.x(end) - x, this.y(offset) - y];
    const trim = (length: number) => (length > 3 ? length - 1 : Math.max(1, length));
    return [x, Math.min(y, this.y(0) - 1), trim(width), trim(height)];
  }

  laneTop(storage: string): number {
    return TOP + this.plot[3] + 6 + this.lanes.indexOf(storage) * this.laneHeight;
  }

  boxOf(occupant: Occupant): Rectangle {
    const [x, y, width, height] = this.box(
      occupant.start,
      occupant.end,
      occupant.drawn_at,
      occupant.size,
    );
    if (occupant.kind === "arena") return [x, y, width, height];
    return [x, this.laneTop(occupant.storage), width, Math.max(1, this.laneHeight - 1)];
  }

  occupantAt(x: number, y: number, position: number): Occupant | undefined {
    if (contains(this.strip, x, y)) return holderOf(this.arena, this.addressAt(y), position);
    if (!contains(this.area, x, y)) return undefined;
    const inPlot = contains(this.plot, x, y);
    return this.arena.occupants.findLast(
      (occupant) => (occupant.kind === "arena") === inPlot && contains(this.boxOf(occupant), x, y),
    );
  }

  /** The zoom that is `factor` times closer, round a point. Null once all is in view. */
  zoomed(factor: number, x: number, y: number): Zoom | null {
    const whole = new Frame(this.arena, this.size, null, this.room).zoom;
    const scale = (key: keyof Zoom, centre: number): [number, number] => {
      const [[from, to], [low, high]] = [this.zoom[key], whole[key]];
      const length = Math.min(high - low, Math.max(4, (to - from) / factor));
      const start = centre - ((centre - from) / (to - from)) * length;
      const inside = Math.max(low, Math.min(start, high - length));
      return [inside, inside + length];
    };
    const zoom = {
      steps: scale("steps", this.stepAt(x)),
      bytes: scale("bytes", this.addressAt(y)),
    };
    return JSON.stringify(zoom) === JSON.stringify(whole) ? null : zoom;
  }
}

export function contains([left, top, width, height]: Rectangle, x: number, y: number): boolean {
  return left <= x && x <= left + width && top <= y && y <= top + height;
}
