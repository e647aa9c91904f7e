// A budget in the arena's chart: the line that it draws, and the tensors that break it.

import { formatBytes } from "../shared/format";
import type { Painter, Rectangle } from "../shared/surface";
import type { Frame } from "./frame";
import type { Arena, Breaker, Verdict } from "./messages";

/** The address that an arena may reach, with all else as it is. */
export function roomOf(arena: Arena, verdict: Verdict | null): number | null {
  return verdict && Math.max(0, arena.bytes + verdict.spare);
}

export function occupantOf({ steps, occupants }: Arena, { name, block }: Breaker) {
  return occupants.find((each) => (steps ? each.name === name : each.storage === String(block)));
}

function boxOf(frame: Frame, breaker: Breaker): Rectangle | undefined {
  const { arena } = frame;
  if (breaker.block === null) {
    const occupant = occupantOf(arena, breaker);
    return occupant && frame.boxOf(occupant);
  }
  const block = breaker.memory === arena.memory ? arena.blocks[breaker.block] : undefined;
  return block && frame.box(block[0], block[1], arena.offsets[breaker.block] ?? 0, block[2]);
}

export function paintBudget(painter: Painter, frame: Frame, { spare, breakers }: Verdict) {
  const { theme } = painter;
  const [left, top, width] = frame.plot;
  const [y, colour] = [frame.y(frame.room ?? 0), spare < 0 ? theme.error : theme.good];
  for (const breaker of breakers) {
    const box = boxOf(frame, breaker);
    if (!box) continue;
    painter.clipped(breaker.block === null ? frame.area : frame.plot, () => {
      painter.hatch(box, theme.error, 0.55);
      painter.outline(box, theme.error, 1.5);
    });
  }
  if (y < top) return;
  painter.clipped(frame.plot, () => {
    if (spare < 0) painter.fill([left, top, width, y - top], theme.error, 0.06);
    painter.fill([left, y - 1, width, 2], colour);
    const text = `the budget leaves the arena ${formatBytes(frame.room ?? 0)}`;
    const style = { colour, align: "right", bold: true, halo: theme.panel } as const;
    painter.text(text, left + width - 4, y + (y - top < 14 ? 9 : -8), style);
  });
}
