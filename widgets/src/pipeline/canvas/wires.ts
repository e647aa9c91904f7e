// Where each wire runs, and where its label finds room.
import type { Edge } from "@xyflow/react";
import type { PipelineNode, Point, Transfer, Value } from "../messages";
import { BODY, isBlocked, NODE, type Positions, portShare, producersOf } from "./layout";

/** `x` is its middle, and `y` its first line's base. */
type Label = Point & { lines: string[] };

export type WireEdge = Edge<
  {
    value: Value;
    node: string;
    port: number;
    transfer: Transfer | undefined;
    /** If it must go around nodes: how far it keeps from them, and the level that it runs at. */
    detour: { lane: number; y: number } | null;
    label: Label | null;
    /** On the wire from a state to its update: the way back, which the next run takes. */
    loop: Point[] | null;
  },
  "wire"
>;

export const LABEL_LEADING = 17;

const LETTER_WIDTH = 6;
const LETTER_HEIGHT = 11;
const CLEARANCE = 14;

/** Users' names are kept out of ids, which React Flow puts into selectors. */
export function idOf(node: PipelineNode): string {
  return encodeURIComponent(node.name);
}

function halfWidth({ lines }: Pick<Label, "lines">): number {
  return (LETTER_WIDTH * Math.max(...lines.map((line) => line.length))) / 2 + 3;
}

function overlap(a: Label, b: Label): boolean {
  const bottom = ({ y, lines }: Label) => y + LABEL_LEADING * (lines.length - 1) + LETTER_HEIGHT;
  return Math.abs(a.x - b.x) < halfWidth(a) + halfWidth(b) && a.y < bottom(b) && b.y < bottom(a);
}

/** The places for a label, the best first: beside a straight wire's middle, or along a detour. */
function placesFor(value: Value, from: Point, to: Point, above: number | undefined): Label[] {
  if (value.shape === null || value.dtype === null) return [];
  if (above === undefined) {
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2 - 5];
    return [{ x, y, lines: [value.shape, value.dtype] }];
  }
  const lines = [`${value.shape} ${value.dtype}`];
  const [half, sign] = [halfWidth({ lines }), Math.sign(from.x - to.x)];
  const count = Math.max(1, Math.floor((Math.abs(from.x - to.x) - 2 * half) / 24));
  return Array.from({ length: count }, (_, step) => ({
    x: to.x - 12 + sign * (half + 24 * step),
    y: above,
    lines,
  }));
}

/** From the update's result, under both nodes, to the state. */
function loopOf(state: Point, update: Point): Point[] {
  const [out, into] = [update.x + NODE.width + CLEARANCE, state.x + NODE.width / 2];
  const level = Math.max(state.y, update.y) + NODE.height + CLEARANCE;
  const middle = update.y + BODY.top + BODY.height / 2;
  return [
    { x: update.x + NODE.width, y: middle },
    { x: out, y: middle },
    { x: out, y: level },
    { x: into, y: level },
    { x: into, y: state.y + NODE.height },
  ];
}

function connections(nodes: PipelineNode[], positions: Positions) {
  const producers = producersOf(nodes);
  return nodes.flatMap((node) =>
    node.ports.flatMap((port, index) => {
      const producer = producers.get(port.source);
      const output = producer?.values.findIndex(({ name }) => name === port.source) ?? -1;
      const value = producer?.values[output];
      const [start, end] = [positions.get(producer?.name ?? ""), positions.get(node.name)];
      if (!producer || !value || !start || !end || port.constant) return [];
      const level = (corner: Point, share: number) => corner.y + BODY.top + BODY.height * share;
      const share = (output + 0.5) / producer.values.length;
      const from = { x: start.x + NODE.width, y: level(start, share) };
      const to = { x: end.x, y: level(end, portShare(node, index)) };
      const lane = 6 * Math.min(index, 2) + (to.x < from.x ? 0 : 3);
      const detour = isBlocked(start, end, positions)
        ? { lane, y: end.y - CLEARANCE - lane }
        : null;
      const isLoop = producer.origin === "state" && node.origin === "update_state" && index === 0;
      const loop = isLoop ? loopOf(start, end) : null;
      return [{ producer, output, value, node, index, from, to, detour, loop, row: end.y }];
    }),
  );
}

/** A label that would cover another is left out; pointing at its wire still tells it. */
export function wiresOf(
  nodes: PipelineNode[],
  positions: Positions,
  chosen: string | null,
  transfers: Transfer[],
): WireEdge[] {
  const all = connections(nodes, positions);
  const highest = new Map<number, number>();
  for (const { detour, row } of all) {
    if (detour) highest.set(row, Math.min(detour.y - 3, highest.get(row) ?? Infinity));
  }
  const labels: Label[] = [];
  return all.map(({ producer, output, value, node, index, from, to, detour, loop, row }) => {
    const places = placesFor(value, from, to, detour ? highest.get(row) : undefined);
    const label = places.find((place) => !labels.some((other) => overlap(place, other))) ?? null;
    if (label) labels.push(label);
    const id = `${idOf(node)}/${index}`;
    const transfer = transfers.find(({ wires }) =>
      wires.some(([tensor, reader]) => tensor === value.name && reader === node.name),
    );
    return {
      id,
      type: "wire",
      source: idOf(producer),
      sourceHandle: String(output),
      target: idOf(node),
      targetHandle: String(index),
      selected: id === chosen,
      ariaLabel: `${value.name} to ${node.name}`,
      data: { value, node: node.name, port: index, detour, label, loop, transfer },
    };
  });
}
