// Paints the arena's chart in layers: the axes, what follows the cursor, and the marks.

import { inkOn } from "../shared/colours";
import { formatBytes } from "../shared/format";
import { clamp, formatCount } from "../shared/instrument";
import type { Painter, Picture, Rectangle } from "../shared/surface";
import { isAlive, isChosen, liveBytes, nameIn, ticks, victimsOf } from "./arena";
import { type Frame, LEFT } from "./frame";
import type { Occupant } from "./messages";

export function paintAxes(painter: Painter, frame: Frame) {
  const { theme } = painter;
  const [left, top, width, height] = frame.plot;
  const bottom = top + frame.area[3];
  painter.fill(frame.plot, theme.panel);
  for (const address of frame.arena.bytes ? ticks(...frame.zoom.bytes, height / 40) : []) {
    const y = frame.y(address);
    painter.fill([left - 3, Math.min(y, top + height - 1), width + 3, 1], theme.line);
    const label = frame.zoom.bytes[0] ? formatCount(address) : formatBytes(address);
    painter.text(label, left - 6, Math.min(y, top + height - 4), { align: "right" });
  }
  painter.text("address", left - 6, top - 12, { align: "right" });
  painter.text("step", left - 6, bottom + 11, { align: "right" });
  const [from, to] = frame.zoom.steps;
  for (const step of ticks(from - 0.5, to - 0.5, width / (16 + 8 * `${Math.round(to)}`.length))) {
    painter.text(formatCount(step), frame.x(step + 0.5), bottom + 11, { align: "center" });
  }
  for (const [start, stop] of frame.arena.streams) {
    const [from, to] = [start, stop].map((step) => clamp(frame.x(step), left, left + width));
    painter.fill(
      [from ?? 0, top + height + 1, Math.max(0, (to ?? 0) - (from ?? 0) - 1), 3],
      theme.good,
    );
  }
  for (const storage of frame.laneHeight > 9 ? frame.lanes : []) {
    const holder = frame.arena.occupants.find(({ name }) => name === storage);
    const kind = holder?.state ? STATE_LANES[holder.state] : (holder?.kind ?? "");
    const y = frame.laneTop(storage);
    painter.fill([left, y, width, frame.laneHeight - 1], theme.panel);
    painter.text(kind, left - 6, y + frame.laneHeight / 2 - 1, { align: "right" });
  }
  if (!frame.arena.bytes) {
    const into = frame.arena.device ? "host memory" : "the outputs";
    const text = `The arena is empty: the steps write straight into ${into}.`;
    painter.text(text, left + width / 2, top + height / 2, { align: "center", width });
  }
}

const STATE_LANES = { kept: "state", next: "update" };

const SIGNS = { "": "", "in place": "↻ ", alias: "= ", part: "⊂ ", interleaved: "⊂ " };

const FADED = 0.42;

function paintOccupant(painter: Painter, frame: Frame, occupant: Occupant, solid: boolean) {
  const box = frame.boxOf(occupant);
  const [x, y, width, height] = box;
  if (width > 2 && height > 2) painter.fill([x - 1, y, width + 1, height], painter.theme.panel);
  painter.fill(box, occupant.colour, solid ? 1 : FADED);
  if (occupant.sharing === "interleaved") painter.hatch(box, painter.theme.panel, 0.45);
}

function paintLabel(painter: Painter, frame: Frame, occupant: Occupant, solid: boolean) {
  const { theme } = painter;
  const [x, y, width, wholeHeight] = frame.boxOf(occupant);
  const [left, top] = [Math.max(x, LEFT) + 4, Math.max(y, frame.plot[1])];
  const height = y + wholeHeight - top; // a zoom may leave little or none of it in sight
  if (width < 22 || height < 11) return;
  // The next tensor in the same bytes is drawn over this one's end.
  const next = frame.arena.occupants.find(
    (other) =>
      other.storage === occupant.storage &&
      other.start >= occupant.start &&
      other !== occupant &&
      other.drawn_at < occupant.drawn_at + occupant.size &&
      occupant.drawn_at + occupant.size <= other.drawn_at + other.size,
  );
  const room = Math.min(x + width, next ? frame.x(next.start) : Infinity) - left - 2;
  if (room < 34) return; // only an ellipsis would be left
  const sign = occupant.ring ? "◎ " : occupant.state ? "∞ " : SIGNS[occupant.sharing];
  const lines = [
    sign + nameIn(frame.arena, occupant.name, Math.floor(room / 6) - sign.length),
    formatBytes(occupant.size),
  ];
  lines.slice(0, height > 30 ? 2 : 1).forEach((line, number) => {
    painter.text(line, left, top + Math.min(height / 2, 9) + 13 * number, {
      colour: solid ? inkOn(occupant.colour) : theme.text,
      halo: solid
        ? occupant.colour
        : `color-mix(in srgb, ${occupant.colour} ${100 * FADED}%, ${theme.panel})`,
      width: room,
      bold: solid && number === 0,
    });
  });
}

/** Those that are alive at the cursor are solid; before the first step, all are. */
export function paintOccupants(painter: Painter, frame: Frame, position: number) {
  const { arena } = frame;
  const atStart = position === arena.stops[0];
  const paintAll = (paintOne: typeof paintOccupant) => {
    for (const inArena of [true, false]) {
      painter.clipped(inArena ? frame.plot : frame.area, () => {
        for (const occupant of arena.occupants) {
          if ((occupant.kind === "arena") !== inArena) continue;
          paintOne(painter, frame, occupant, atStart || isAlive(occupant, position - 1));
        }
      });
    }
  };
  // A plan's block may be reserved before all of its parts are written.
  painter.clipped(frame.plot, () => {
    for (const [index, [start, end, size]] of arena.steps ? arena.blocks.entries() : []) {
      const box = frame.box(start, end, arena.offsets[index] ?? 0, size);
      painter.fill(box, arena.colours[index] ?? "", 0.12);
    }
  });
  paintAll(paintOccupant);
  if (arena.bytes) paintLiveBytes(painter, frame);
  paintCursor(painter, frame, position);
  paintAll(paintLabel);
}

function paintLiveBytes(painter: Painter, frame: Frame) {
  const { arena } = frame;
  const { theme } = painter;
  const [left, top, width, height] = frame.plot;
  const points = liveBytes(arena).flatMap(([step, bytes], index, all): [number, number][] => [
    [frame.x(step) - 0.5, frame.y(all[index - 1]?.[1] ?? 0) - 0.5],
    [frame.x(step) - 0.5, frame.y(bytes) - 0.5],
  ]);
  const y = frame.y(arena.peak) - 0.5;
  const peak: [number, number][] = [
    [left, y],
    [left + width, y],
  ];
  painter.clipped([left - 1, top - 2, width + 1, height + 2], () => {
    painter.line(points, theme.muted, 1);
    painter.line(peak, theme.error, 1, [4, 3]);
  });
  const legend = (x: number, colour: string, dash: number[], text: string) => {
    const sample = [x, x + 14].map((at): [number, number] => [at, top - 11.5]);
    painter.line(sample, colour, 1, dash);
    painter.text(text, x + 18, top - 12);
  };
  legend(left + 4, theme.muted, [], "alive");
  legend(left + 56, theme.error, [4, 3], `peak ${formatBytes(arena.peak)}`);
  if (width < 250) return;
  const text = `arena ${formatBytes(arena.bytes)}${width > 400 ? ` by ${arena.planner}` : ""}`;
  painter.text(text, left + width, top - 12, { align: "right", width: width - 160 });
}

/** The arena at the cursor: who was written last at each address, and their real bytes. */
export function paintStrip(
  painter: Painter,
  frame: Frame,
  position: number,
  picture: Picture | null,
) {
  const { arena, strip } = frame;
  const { theme } = painter;
  const [left, top, width] = strip;
  const band = picture ? 7 : width;
  painter.text("now", left + width / 2, top - 12, { align: "center" });
  painter.fill(strip, theme.panel);
  painter.clipped(strip, () => {
    const [, y, , height] = frame.box(0, 0, 0, arena.bytes);
    const pictured: Rectangle = [left + band, y, width - band, height + 1];
    if (picture) painter.picture(picture, pictured);
    const alive: Rectangle[] = [];
    for (const occupant of arena.occupants) {
      if (occupant.kind !== "arena" || occupant.start >= position) continue;
      const [, y, , height] = frame.boxOf(occupant);
      painter.fill([left, y - 1, band, height + 2], theme.panel);
      painter.fill(
        [left, y, band, height],
        occupant.colour,
        isAlive(occupant, position - 1) ? 1 : 0.3,
      );
      if (isAlive(occupant, position - 1)) alive.push([left + band, y, width - band, height]);
    }
    if (!picture) return;
    // Dead bytes fade.
    painter.fill(pictured, theme.panel, 0.62);
    if (alive.length) painter.clipped(alive, () => painter.picture(picture, pictured));
  });
  painter.outline(strip, theme.line);
}

/** The cursor, and an arrow from each tensor that its step overwrote. */
function paintCursor(painter: Painter, frame: Frame, position: number) {
  const { arena, area } = frame;
  const { theme } = painter;
  const [left, top, width, height] = area;
  const x = frame.x(position);
  painter.clipped(frame.plot, () => {
    for (const occupant of arena.occupants) {
      if (occupant.start !== position - 1) continue;
      for (const victim of victimsOf(arena, occupant)) {
        const [low, high] = [
          Math.max(occupant.offset, victim.offset),
          Math.min(occupant.stop, victim.stop),
        ];
        const y = frame.y((low + high) / 2) + 0.5;
        const [, top, , height] = frame.boxOf(occupant);
        const inset = occupant.sharing === "interleaved" ? Math.min(8, height / 2) : 0;
        // An interleaved part is not drawn at its true addresses.
        const [tip, level] = [
          frame.x(occupant.start) + 9,
          clamp(y, top + inset, top + height - inset),
        ];
        const arrow: [number, number][] = [
          [Math.min(frame.x(victim.end), tip - 9) - 9, y],
          [tip - 14, y],
          [tip - 14, level],
          [tip, level],
          [tip - 4, level - 3],
          [tip, level],
          [tip - 4, level + 3],
        ];
        painter.context.lineJoin = "round";
        painter.line(arrow, theme.surface, 3.5);
        painter.line(arrow, theme.text, 1.25);
      }
    }
  });
  if (x < left || x > left + width) return;
  const from = Math.max(left, frame.x(position - 1));
  painter.fill([from, top + height + 3, x - from, 16], theme.accent, 0.2);
  painter.fill([x - 1, top - 3, 2, height + 22], theme.accent);
}

export function paintMarks(
  painter: Painter,
  frame: Frame,
  selected: string | null,
  hovered: Occupant | undefined,
) {
  for (const occupant of frame.arena.occupants) {
    const chosen = isChosen(occupant, selected);
    if (!chosen && occupant !== hovered) continue;
    painter.clipped(occupant.kind === "arena" ? frame.plot : frame.area, () =>
      painter.outline(frame.boxOf(occupant), painter.theme.text, chosen ? 2 : 1),
    );
  }
}
