// The line under the chart: one tensor's life, or else what the last step did.
import { Swatch } from "../shared/controls";
import { formatBytes, shortName } from "../shared/format";
import { formatAddress, formatCount, Readout } from "../shared/instrument";
import type { Scene } from "./ArenaChart";
import { type Arena, type Tenant, victimsOf } from "./arena";

function listed(tenants: Tenant[]): string {
  const names = tenants.slice(0, 3).map(({ name }) => shortName(name));
  return names.join(", ") + (tenants.length > 3 ? ` and ${tenants.length - 3} more` : "");
}

function placeOf(arena: Arena, tenant: Tenant): string {
  if (tenant.kind !== "arena") return `outside the arena, in the ${tenant.kind}'s own buffer`;
  const real = arena.address === null ? "" : ` (${formatAddress(arena.address + tenant.offset)})`;
  const how = tenant.sharing === "interleaved" ? "interleaved from" : "at";
  const where = arena.device ? ` on ${arena.memory}` : real;
  return `${how} ${formatCount(tenant.offset)}${where}`;
}

function Life({ arena, tenant }: { arena: Arena; tenant: Tenant }) {
  const victims = victimsOf(arena, tenant);
  const index = arena.tenants.indexOf(tenant);
  const heirs = arena.tenants.filter(({ overwrites }) => overwrites.includes(index));
  const facts = [
    `steps ${formatCount(tenant.start)}–${formatCount(tenant.end - 1)}`,
    tenant.ring,
    tenant.reason,
    victims.length > 0 && tenant.sharing !== "in place" && `overwrites ${listed(victims)}`,
    heirs.length > 0 && `overwritten by ${listed(heirs)}`,
  ];
  return (
    <>
      <div>
        <Swatch colour={tenant.colour} /> <b>{shortName(tenant.name)}</b>{" "}
        <span className="al-muted">{tenant.summary}</span> {formatBytes(tenant.size)}{" "}
        {placeOf(arena, tenant)}
      </div>
      <div className="al-muted">{facts.filter(Boolean).join(" · ")}</div>
    </>
  );
}

function deed(arena: Arena, tenant: Tenant): string {
  if (!tenant.writes) return `moved no bytes: ${shortName(tenant.name)} was already in place`;
  const victims = victimsOf(arena, tenant);
  if (victims.length === 0) return `wrote ${shortName(tenant.name)} ${placeOf(arena, tenant)}`;
  const how = tenant.sharing === "in place" ? "in place over" : "over";
  return `wrote ${shortName(tenant.name)} ${how} ${listed(victims)}`;
}

function LastStep({ arena, position }: Scene) {
  const step = arena.steps?.[position - 1];
  const born = arena.tenants.filter(
    ({ start, kind, name, storage }) =>
      start === position - 1 && (kind !== "input" || name !== storage),
  );
  const dying = arena.tenants.filter(({ end, kind }) => end === position && kind === "arena");
  const hint =
    arena.steps && arena.address === null
      ? "For the real bytes, give the plan its inputs: plan.show(image)."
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
    dying.length > 0 && `last to need ${listed(dying)}`,
    arena.steps && arena.address === null && hint,
  ];
  return (
    <>
      <div>
        <b>
          Step {formatCount(position - 1)}
          {step && ` (${shortName(step.node)})`}
        </b>{" "}
        {stream
          ? `ran in the stream of steps ${stream[0]}–${stream[1] - 1}; see Rings`
          : born.map((tenant) => deed(arena, tenant)).join("; ")}
      </div>
      <div className="al-muted">{facts.filter(Boolean).join(" · ")}</div>
    </>
  );
}

export function Story(scene: Scene) {
  const { arena, hovered } = scene;
  return (
    <Readout>{hovered ? <Life arena={arena} tenant={hovered} /> : <LastStep {...scene} />}</Readout>
  );
}
