// The lists beside the chart: who is alive at the cursor, and who makes the peak.
import { Button, Swatch } from "../shared/controls";
import { formatBytes, shortName } from "../shared/format";
import { formatCount } from "../shared/instrument";
import type { Scene } from "./ArenaChart";
import type { Arena } from "./arena";

const MOST_ROWS = 40;

/** The blocks that are alive at a step, largest first, each under its latest tensor's name. */
function residents(arena: Arena, step: number) {
  return arena.blocks
    .flatMap(([start, end, size], index) => (start <= step && step < end ? { index, size } : []))
    .sort((a, b) => b.size - a.size)
    .map(({ index, size }) => {
      const storage = arena.steps ? arena.names[index] : String(index);
      const tenants = arena.tenants.filter((tenant) => tenant.storage === storage);
      const latest = tenants.findLast((tenant) => tenant.start <= step && tenant.size === size);
      return { index, size, tenant: latest ?? tenants.find(({ name }) => name === storage) };
    });
}

function List({ label, step, scene }: { label: string; step: number; scene: Scene }) {
  const { arena, selected, onHover, onSelect } = scene;
  const rows = residents(arena, step);
  return (
    <section aria-label={label}>
      <header>
        <span className="al-heading">{label}</span>
        <b>{formatBytes(rows.reduce((sum, { size }) => sum + size, 0))}</b>
      </header>
      {rows.slice(0, MOST_ROWS).map(
        ({ index, size, tenant }) =>
          tenant && (
            <Button
              key={index}
              pressed={tenant.name === selected}
              onClick={() => onSelect(tenant.name)}
              onPointerEnter={() => onHover(tenant)}
              onPointerLeave={() => onHover(undefined)}
            >
              <Swatch colour={tenant.colour} />
              <span className="al-ellipsis al-keep-end" title={tenant.name}>
                <bdi>{shortName(tenant.name)}</bdi>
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
  const { peak_step } = scene.arena;
  return (
    <aside className="al-residents">
      <List label="Alive now" step={scene.position - 1} scene={scene} />
      {peak_step !== null && (
        <List label={`Peak, step ${formatCount(peak_step)}`} step={peak_step} scene={scene} />
      )}
    </aside>
  );
}
