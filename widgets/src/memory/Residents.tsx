// The lists beside the chart: who is alive now, and who makes the peak or breaks the budget.

import { Button, Swatch } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { formatCount, plural } from "../shared/instrument";
import type { Scene } from "./ArenaChart";
import { nameIn } from "./arena";
import { occupantOf } from "./budget";
import type { Arena } from "./messages";

const MOST_ROWS = 40;

/** The blocks that are alive at a step, largest first, each under its latest tensor's name. */
function residents(arena: Arena, step: number) {
  return arena.blocks
    .flatMap(([start, end, size], index) => (start <= step && step < end ? { index, size } : []))
    .sort((a, b) => b.size - a.size)
    .map(({ index, size }) => {
      const storage = arena.steps ? arena.names[index] : String(index);
      const occupants = arena.occupants.filter((occupant) => occupant.storage === storage);
      const latest = occupants.findLast(
        (occupant) => occupant.start <= step && occupant.size === size,
      );
      return { index, size, occupant: latest ?? occupants.find(({ name }) => name === storage) };
    });
}

interface ListProps {
  label: string;
  rows: ReturnType<typeof residents>;
  /** Beside the label. By default, the sum of the rows. */
  figure?: string;
  scene: Scene;
}

function List({ label, rows, figure, scene }: ListProps) {
  const { selected, onHover, onSelect } = scene;
  return (
    <section aria-label={label}>
      <header>
        <span className="al-heading">{label}</span>
        <b>{figure ?? formatBytes(rows.reduce((sum, { size }) => sum + size, 0))}</b>
      </header>
      {rows.slice(0, MOST_ROWS).map(
        ({ index, size, occupant }) =>
          occupant && (
            <Button
              key={index}
              pressed={occupant.name === selected}
              onClick={() => onSelect(occupant.name)}
              onPointerEnter={() => onHover(occupant)}
              onPointerLeave={() => onHover(undefined)}
            >
              <Swatch colour={occupant.colour} />
              <span className="al-ellipsis" title={occupant.name}>
                {nameIn(scene.arena, occupant.name, 19)}
              </span>
              <span className="al-muted">{formatBytes(size)}</span>
            </Button>
          ),
      )}
      {rows.length > MOST_ROWS && <p>and {rows.length - MOST_ROWS} smaller ones</p>}
      {rows.length === 0 && <p>Nothing is in the arena.</p>}
    </section>
  );
}

export function Residents(scene: Scene) {
  const { arena, position, verdict } = scene;
  const { peak_step } = arena;
  const breakers = verdict?.breakers.map((breaker, index) => ({
    index,
    size: breaker.size,
    occupant: occupantOf(arena, breaker),
  }));
  if (breakers?.length) {
    const figure = plural(breakers.length, "tensor");
    return (
      <aside className="al-residents al-breakers">
        <List label="Over budget" rows={breakers} figure={figure} scene={scene} />
      </aside>
    );
  }
  return (
    <aside className="al-residents">
      <List label="Alive now" rows={residents(arena, position - 1)} scene={scene} />
      {peak_step !== null && (
        <List
          label={`Peak, step ${formatCount(peak_step)}`}
          rows={residents(arena, peak_step)}
          scene={scene}
        />
      )}
    </aside>
  );
}
