// The host's arena beside each device's, under one cursor.

import { formatBytes, shortName } from "../shared/format";
import type { Picture } from "../shared/surface";
import { ArenaChart, type Scene } from "./ArenaChart";
import type { Arena, HandleEvent } from "./messages";

interface Props {
  scene: Scene;
  arenas: Arena[];
  pictures: Picture[];
}

export function Arenas({ scene, arenas, pictures }: Props) {
  return arenas.map((arena, index) => (
    <section className="al-arena" key={arena.memory} aria-label={`Arena of ${arena.memory}`}>
      <header>
        <span className="al-backend" data-backend={arena.memory}>
          {arena.memory}
        </span>
        <b>{formatBytes(arena.bytes)}</b>
        <span className="al-muted al-ellipsis">{arena.device}</span>
      </header>
      <ArenaChart
        {...scene}
        arena={arena}
        hovered={arena.occupants.find((occupant) => occupant === scene.hovered)}
        picture={pictures[index] ?? null}
      />
    </section>
  ));
}

/** What the core recorded while the last step ran. */
export function Crossings({ events }: { events: HandleEvent[] }) {
  return (
    <div className="al-crossings al-ellipsis" role="status" aria-label="Transfers of the step">
      {events.length === 0 && (
        <span className="al-muted">Nothing crossed between host and device in this step.</span>
      )}
      {events.map(({ sequence, kind, tensor, nbytes, backend, detail }) => (
        <span key={sequence}>
          <b data-strategy={kind}>{kind}</b> {shortName(tensor)}, {formatBytes(nbytes)},{" "}
          {detail.replace("the device", backend)}
        </span>
      ))}
    </div>
  );
}
