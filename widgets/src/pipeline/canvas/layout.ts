import type { Viewport } from "@xyflow/react";
import type { Size } from "../../shared/hooks";
import type { PipelineNode, Point, Port } from "../messages";

export const NODE: Size = { width: 132, height: 132 };

const GAP: Size = { width: 84, height: 40 };
const COLUMN = NODE.width + GAP.width;
const ROW = NODE.height + GAP.height;
const MARGIN: Size = { width: 24, height: 44 };
export const BODY = { top: 24, height: 88 };

/** From this many nodes on, a pipeline is read by scrolling, at a size that stays legible. */
export const MANY_NODES = 16;

function smallestFittedZoom(count: number): number {
  return count < MANY_NODES ? 0.4 : 0.6;
}

/** The room that the minimap takes at the right. */
function mapWidth(count: number): number {
  return count < MANY_NODES ? 0 : 48;
}

export type Positions = Map<string, Point>;

/** The node that gives each tensor. */
export function producersOf(nodes: PipelineNode[]): Map<string | null, PipelineNode> {
  return new Map(nodes.flatMap((node) => node.values.map((value) => [value.name, node])));
}

/** The node that gives a tensor, or the first that holds it as a constant. */
export function ownerOf(nodes: PipelineNode[], name: string | null): PipelineNode | undefined {
  return (
    nodes.find((node) => node.values.some((value) => value.name === name)) ??
    nodes.find((node) => node.ports.some((port) => port.constant && port.source === name))
  );
}

/** How far down a node's body a port is, from 0 to 1. */
export function portShare({ ports }: PipelineNode, index: number): number {
  const wired = (some: Port[]) => some.filter((port) => !port.constant).length;
  return (wired(ports.slice(0, index)) + 0.5) / wired(ports);
}

/** Whether a straight wire between the nodes at these places would pass behind a node. */
export function isBlocked(from: Point, to: Point, positions: Positions): boolean {
  const isInTheWay = ({ x, y }: Point) =>
    x > from.x &&
    x < to.x &&
    y > Math.min(from.y, to.y) - NODE.height &&
    y < Math.max(from.y, to.y) + NODE.height;
  const backwards = to.x < from.x + NODE.width - 40;
  return backwards || [...positions.values()].some(isInTheWay);
}

export function boundsOf(points: Point[]): Point & Size {
  const xs = points.map((point) => point.x);
  const ys = points.map((point) => point.y);
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return {
    x,
    y,
    width: Math.max(...xs) - x + NODE.width,
    height: Math.max(...ys) - y + NODE.height,
  };
}

function zoomToFit(positions: Positions, canvas: Size): number {
  const bounds = boundsOf([...positions.values()]);
  return Math.min(
    1,
    (canvas.width - 2 * MARGIN.width) / bounds.width,
    (canvas.height - 2 * MARGIN.height) / bounds.height,
  );
}

/** The nodes in columns, each right of all that it reads and level with them where it can be. */
function columnsOf(nodes: PipelineNode[]): string[][] {
  const producers = producersOf(nodes);
  const sourcesOf = (node: PipelineNode) =>
    node.ports.flatMap((port) => producers.get(port.source) ?? []);
  const depths = new Map<PipelineNode, number>();
  const entered = new Set<PipelineNode>();
  // Depth first, with a stack of its own. The wire that closes a cycle counts for nothing.
  for (const stack = [...nodes].reverse(); stack.length > 0; ) {
    const node = stack.at(-1) as PipelineNode;
    entered.add(node);
    const next = sourcesOf(node).find((source) => !entered.has(source));
    if (next) stack.push(next);
    else if (stack.pop() && !depths.has(node)) {
      depths.set(node, Math.max(0, ...sourcesOf(node).map((each) => (depths.get(each) ?? -1) + 1)));
    }
  }
  const columns: PipelineNode[][] = [];
  for (const [node, depth] of depths) columns[depth] = [...(columns[depth] ?? []), node];
  const rows = new Map<PipelineNode, number>();
  const level = (node: PipelineNode) =>
    Math.min(nodes.length, ...sourcesOf(node).map((source) => rows.get(source) ?? 0));
  return columns.map((column) =>
    column
      .sort((a, b) => level(a) - level(b))
      .map((node, row) => {
        rows.set(node, row);
        return node.name;
      }),
  );
}

/** Breaks the columns into lines, as text is. */
function wrap(columns: string[][], perLine: number): Positions {
  const positions: Positions = new Map();
  let top = 0;
  for (let first = 0; first < columns.length; first += perLine) {
    const line = columns.slice(first, first + perLine);
    line.forEach((column, index) => {
      column.forEach((name, row) => {
        positions.set(name, { x: index * COLUMN, y: top + row * ROW });
      });
    });
    top += Math.max(...line.map((column) => column.length)) * ROW + 12;
  }
  return positions;
}

/** Lays out all nodes, in the longest lines that leave them nearly as large as they can be. */
function arrange(nodes: PipelineNode[], canvas: Size): Positions {
  const columns = columnsOf(nodes);
  const across =
    (canvas.width - 2 * MARGIN.width - mapWidth(nodes.length)) / smallestFittedZoom(nodes.length) +
    GAP.width;
  const most = Math.min(columns.length, Math.max(1, Math.floor(across / COLUMN)));
  if (nodes.length >= MANY_NODES) return wrap(columns, most);
  const choices = Array.from({ length: most }, (_, fewer) => wrap(columns, most - fewer));
  const zooms = choices.map((positions) => zoomToFit(positions, canvas));
  const best = Math.max(...zooms);
  return choices[zooms.findIndex((zoom) => zoom >= 0.85 * best)] ?? new Map();
}

function freePlace(wanted: Point, taken: Point[]): Point {
  const overlaps = (other: Point) =>
    Math.abs(other.x - wanted.x) < NODE.width + 16 &&
    Math.abs(other.y - wanted.y) < NODE.height + 16;
  if (!taken.some(overlaps)) return wanted;
  return freePlace({ x: wanted.x, y: wanted.y + ROW }, taken);
}

/** Where every node is. Once the user has placed some, a new one goes beside what it reads. */
export function positionsOf(nodes: PipelineNode[], canvas: Size): Positions {
  const positions: Positions = new Map();
  for (const { name, position } of nodes) if (position) positions.set(name, position);
  if (positions.size === 0) return arrange(nodes, canvas);
  const producers = producersOf(nodes);
  for (const node of nodes.filter((node) => !node.position)) {
    const taken = [...positions.values()];
    const producer = producers.get(node.ports[0]?.source ?? null);
    const source = producer && positions.get(producer.name);
    const { x, y } = source ? { x: source.x + COLUMN, y: source.y } : boundsOf(taken);
    positions.set(node.name, freePlace({ x, y }, taken));
  }
  return positions;
}

/** Shows all nodes. A lone one stands at the left, with room for what follows it. */
export function fittedViewport(positions: Positions, canvas: Size): Viewport {
  if (positions.size === 0) return { x: 0, y: 0, zoom: 1 };
  const bounds = boundsOf([...positions.values()]);
  const zoom = Math.max(smallestFittedZoom(positions.size), zoomToFit(positions, canvas));
  const left =
    positions.size === 1 ? 0 : (canvas.width - mapWidth(positions.size) - bounds.width * zoom) / 2;
  const top = (canvas.height - bounds.height * zoom) / 2;
  return {
    x: Math.round(Math.max(MARGIN.width, left) - bounds.x * zoom),
    y: Math.round(Math.max(MARGIN.height, top) - bounds.y * zoom),
    zoom,
  };
}

export function allInView(positions: Positions, viewport: Viewport, canvas: Size): boolean {
  const { x, y, width, height } = boundsOf([...positions.values()]);
  const [left, top] = [viewport.x + x * viewport.zoom, viewport.y + y * viewport.zoom];
  const [right, bottom] = [left + width * viewport.zoom, top + height * viewport.zoom];
  return left >= 0 && top >= 0 && right <= canvas.width && bottom <= canvas.height;
}

/** The viewport, moved as little as it takes to show the node at `position`. */
export function revealing(position: Point, { x, y, zoom }: Viewport, canvas: Size): Viewport {
  const along = (shift: number, at: number, side: keyof Size) => {
    const [least, most] = [-at * zoom, canvas[side] - (at + NODE[side]) * zoom];
    return shift < least ? least + MARGIN[side] : shift > most ? most - MARGIN[side] : shift;
  };
  return { x: along(x, position.x, "width"), y: along(y, position.y, "height"), zoom };
}
