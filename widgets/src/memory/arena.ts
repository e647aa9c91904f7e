// What follows from an arena for one step.

import { shortener } from "../shared/names";
import type { Arena, Occupant } from "./messages";

const shorteners = new WeakMap<Arena, Map<number, (name: string) => string>>();

/** A tensor's or a node's name in at most `most` characters, or its name in the signature. */
export function nameIn(arena: Arena, name: string, most = 40): string {
  const wanted = Object.hasOwn(arena.aliases, name) ? (arena.aliases[name] ?? name) : name;
  if (wanted.length <= most) return wanted;
  const byLength = shorteners.get(arena) ?? new Map();
  shorteners.set(arena, byLength);
  if (!byLength.has(most)) {
    const nodes = arena.steps?.map(({ node }) => node) ?? [];
    byLength.set(most, shortener([...arena.occupants.map((each) => each.name), ...nodes], most));
  }
  return byLength.get(most)(wanted);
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

/** Why a plan for another target has no bytes to show. */
export function notRunHere({ target }: Arena): string {
  return target === "host" ? "" : `This is the layout for ${target}. Its bytes are not shown.`;
}
