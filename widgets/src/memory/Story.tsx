// The line under the chart: one tensor's life, or else what the last step did.

import { Swatch } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { formatAddress, formatCount, Readout } from "../shared/instrument";
import type { Scene } from "./ArenaChart";
import { nameIn, notRunHere, victimsOf } from "./arena";
import type { Arena, Occupant } from "./messages";

function listed(arena: Arena, occupants: Occupant[]): string {
  const names = occupants.slice(0, 3).map(({ name }) => nameIn(arena, name));
  return names.join(", ") + (occupants.length > 3 ? ` and ${occupants.length - 3} more` : "");
}

function placeOf(arena: Arena, occupant: Occupant): string {
  if (occupant.state === "kept") return "outside the arena, as state that the run before has left";
  if (occupant.state === "next") return "outside the arena, as the state of the next run";
  if (occupant.kind !== "arena") return `outside the arena, in the ${occupant.kind}'s own buffer`;
  const real = arena.address === null ? "" : ` (${formatAddress(arena.address + occupant.offset)})`;
  const how = occupant.sharing === "interleaved" ? "interleaved from" : "at";
  const where = arena.device ? ` on ${arena.memory}` : real;
  return `${how} ${formatCount(occupant.offset)}${where}`;
}

function Life({ arena, occupant }: { arena: Arena; occupant: Occupant }) {
  const victims = victimsOf(arena, occupant);
  const index = arena.occupants.indexOf(occupant);
  const heirs = arena.occupants.filter(({ overwrites }) => overwrites.includes(index));
  const facts = [
    `steps ${formatCount(occupant.start)}–${formatCount(occupant.end - 1)}`,
    Object.hasOwn(arena.aliases, occupant.name) && `the tensor ${occupant.name}`,
    occupant.ring,
    occupant.reason,
    victims.length > 0 && occupant.sharing !== "in place" && `overwrites ${listed(arena, victims)}`,
    heirs.length > 0 && `overwritten by ${listed(arena, heirs)}`,
  ];
  return (
    <>
      <div>
        <Swatch colour={occupant.colour} /> <b>{nameIn(arena, occupant.name)}</b>{" "}
        <span className="al-muted">{occupant.summary}</span> {formatBytes(occupant.size)}{" "}
        {placeOf(arena, occupant)}
      </div>
      <div className="al-muted">{facts.filter(Boolean).join(" · ")}</div>
    </>
  );
}

function deed(arena: Arena, occupant: Occupant): string {
  if (!occupant.writes)
    return `moved no bytes: ${nameIn(arena, occupant.name)} was already in place`;
  const victims = victimsOf(arena, occupant);
  if (victims.length === 0)
    return `wrote ${nameIn(arena, occupant.name)} ${placeOf(arena, occupant)}`;
  const how = occupant.sharing === "in place" ? "in place over" : "over";
  return `wrote ${nameIn(arena, occupant.name)} ${how} ${listed(arena, victims)}`;
}

function LastStep({ arena, position }: Scene) {
  const step = arena.steps?.[position - 1];
  const born = arena.occupants.filter(
    ({ start, kind, name, storage }) =>
      start === position - 1 && (kind !== "input" || name !== storage),
  );
  const dying = arena.occupants.filter(({ end, kind }) => end === position && kind === "arena");
  const hint =
    arena.steps && arena.address === null
      ? notRunHere(arena) || "For the real bytes, give the plan its inputs: plan.show(image)."
      : "Click a tensor to choose it. Ctrl and the wheel zoom.";
  if (position === arena.stops[0]) {
    return (
      <>
        <div>Before the first step. Drag across the chart, or press → to step.</div>
        <div className="al-muted">{hint}</div>
      </>
    );
  }
  const stream = arena.streams.find(([start, stop]) => start < position && position <= stop);
  const facts = [
    step?.kernel,
    dying.length > 0 && `last to need ${listed(arena, dying)}`,
    arena.steps && arena.address === null && hint,
  ];
  return (
    <>
      <div>
        <b>
          Step {formatCount(position - 1)}
          {step && ` (${nameIn(arena, step.node)})`}
        </b>{" "}
        {stream
          ? `ran in the stream of steps ${stream[0]}–${stream[1] - 1}; see Rings`
          : born.map((occupant) => deed(arena, occupant)).join("; ")}
      </div>
      <div className="al-muted">{facts.filter(Boolean).join(" · ")}</div>
    </>
  );
}

export function Story(scene: Scene) {
  const { arena, hovered } = scene;
  return (
    <Readout>
      {hovered ? <Life arena={arena} occupant={hovered} /> : <LastStep {...scene} />}
    </Readout>
  );
}
