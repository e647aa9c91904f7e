// What Python says about an arena, and what follows from it for one step.

/** `Occupant` in armlab/ui/memory/occupancy.py. They come in the order of their first steps. */
export interface Occupant {
  name: string;
  colour: string;
  kind: "arena" | "input" | "output";
  storage: string;
  start: number;
  end: number;
  offset: number;
  stop: number;
  size: number;
  drawn_at: number;
  summary: string;
  sharing: "" | "in place" | "alias" | "part" | "interleaved";
  reason: string;
  ring: string;
  writes: boolean;
  values: string[];
  overwrites: number[];
}

export interface Packing {
  planner: string;
  offsets: number[];
  bytes: number;
  optimal: boolean;
}

export interface Arena extends Packing {
  /** "host" or a back end, and the name of that one's device. */
  memory: string;
  device: string;
  blocks: [start: number, end: number, size: number][];
  names: string[];
  colours: string[];
  peak: number;
  peak_step: number | null;
  occupants: Occupant[];
  /** Null for a bare layout. */
  steps: { node: string; kernel: string }[] | null;
  /** The steps of each stream. */
  streams: [start: number, stop: number][];
  /** The positions that stepping stops at. A position counts the steps that are done. */
  stops: number[];
  /** Null unless there is a real run. */
  address: number | null;
}

export function spanOf({ stops }: Arena): [first: number, last: number] {
  return [stops[0] ?? 0, stops.at(-1) ?? 0];
}

export function isAlive({ start, end }: Occupant, step: number): boolean {
  return start <= step && step < end;
}

export function isChosen(occupant: Occupant, selected: string | null): boolean {
  return selected !== null && occupant.values.includes(selected);
}

export function victimsOf({ occupants }: Arena, occupant: Occupant): Occupant[] {
  return occupant.overwrites.flatMap((index) => occupants[index] ?? []);
}

/** The bytes that are alive from each step at which that changes. */
export function liveBytes({ blocks }: Arena): [step: number, bytes: number][] {
  const changes = new Map<number, number>();
  for (const [start, end, size] of blocks) {
    changes.set(start, (changes.get(start) ?? 0) + size);
    changes.set(end, (changes.get(end) ?? 0) - size);
  }
  let live = 0;
  return [...changes]
    .sort(([a], [b]) => a - b)
    .map(([step, change]) => {
      live += change;
      return [step, live];
    });
}

/** The last to have been written at an address, once `position` steps are done. */
export function holderOf({ occupants }: Arena, address: number, position: number) {
  return occupants.findLast(
    ({ kind, start, drawn_at, size }) =>
      kind === "arena" && start < position && drawn_at <= address && address < drawn_at + size,
  );
}

/** Round numbers from `low` to `high`, about `count` of them. */
export function ticks(low: number, high: number, count: number): number[] {
  const rough = Math.max(1, (high - low) / Math.max(1, count));
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / gap);
  const length = Math.floor(high / gap) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * gap);
}
