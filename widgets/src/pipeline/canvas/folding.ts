// Finds the blocks that a model repeats, such as a transformer's layers, to draw each as one card.
import type { PipelineNode } from "../messages";

/** One of several runs of nodes that have the same operators and shapes. */
export interface Block {
  /** That of its last node, whose place on the canvas it takes. */
  name: string;
  title: string;
  number: number;
  count: number;
  nodes: PipelineNode[];
}

// Shorter blocks are read at a glance, and so is a model that has few nodes in them.
const SHORTEST = 10;
const LONGEST = 600;
const FEWEST_FOLDED = 40;

interface Run {
  start: number;
  length: number;
  period: number;
}

const covered = ({ length, period }: Run) => length - (length % period);

/** The stretch of `keys` whose whole repeats cover the most, with its shortest period. */
function longestRun(keys: number[]): Run | null {
  let best: Run | null = null;
  for (let period = 1; period <= Math.min(LONGEST, keys.length / 2); period++) {
    for (let start = 0, at = 0; at + period <= keys.length; at++) {
      if (keys[at] === keys[at + period]) continue;
      const run = { start, length: at - start + period, period };
      const isKnown = best && start === best.start && run.length === best.length;
      if (at - start >= period && !isKnown && covered(run) > (best ? covered(best) : 0)) best = run;
      start = at + 1;
    }
  }
  return best;
}

/** What the names begin with, up to a separator: "/encoder/layer.3" of its nodes. */
function sharedStart(nodes: PipelineNode[]): string {
  const names = nodes.map(({ name }) => name).sort();
  const [first = "", last = ""] = [names[0], names.at(-1)];
  const length = [...first].findIndex((letter, at) => letter !== last[at]);
  return first.slice(0, length).replace(/[/._]?[^/._]*$/, "");
}

/** Cuts a run where the fewest values cross, and then where the blocks' own names say. */
function cut(nodes: PipelineNode[], { start, length, period }: Run): PipelineNode[][] {
  const lastRead = new Map(nodes.flatMap(({ ports }, at) => ports.map((p) => [p.source, at])));
  const choices = Array.from({ length: Math.min(period, length - 2 * period + 1) }, (_, shift) => {
    const [first, count] = [start + shift, Math.floor((length - shift) / period)];
    const block = nodes.slice(first, first + period);
    const crossing = block
      .flatMap(({ values }) => values)
      .filter(({ name }) => (lastRead.get(name) ?? 0) >= first + period).length;
    return { first, count, crossing, named: sharedStart(block).length };
  });
  choices.sort((a, b) => a.crossing - b.crossing || b.named - a.named || b.count - a.count);
  const { first = 0, count = 0 } = choices[0] ?? {};
  return Array.from({ length: count }, (_, k) => nodes.slice(first + k * period).slice(0, period));
}

function blocksAmong(nodes: PipelineNode[], keyOf: (node: PipelineNode) => number): Block[] {
  const run = nodes.length < FEWEST_FOLDED ? null : longestRun(nodes.map(keyOf));
  if (!run || covered(run) < FEWEST_FOLDED / 2) return [];
  const repeats = run.period < SHORTEST ? [] : cut(nodes, run);
  const titles = repeats.map((each) => sharedStart(each).split("/").at(-1));
  const areNamed = new Set(titles.filter(Boolean)).size === titles.length;
  return [
    ...blocksAmong(nodes.slice(0, run.start), keyOf),
    ...repeats.map((each, k) => ({
      name: each.at(-1)?.name ?? "",
      title: (areNamed && titles[k]) || `block ${k + 1}`,
      number: k + 1,
      count: repeats.length,
      nodes: each,
    })),
    ...blocksAmong(nodes.slice(run.start + run.length), keyOf),
  ];
}

export function findBlocks(nodes: PipelineNode[]): Block[] {
  const keys = new Map<string, number>();
  function keyOf({ origin, values }: PipelineNode) {
    const text = [origin, ...values.map(({ shape }) => shape)].join(" ");
    if (!keys.has(text)) keys.set(text, keys.size);
    return keys.get(text) ?? 0;
  }
  const operators = nodes.filter(({ kind }) => kind === "operator");
  const blocks = blocksAmong(operators, keyOf);
  return blocks.flatMap((block) => block.nodes).length < FEWEST_FOLDED ? [] : blocks;
}

/** The nodes to draw. Each block is one, with the ports and values that reach outside it. */
export function withFolded(nodes: PipelineNode[], blocks: Block[]): PipelineNode[] {
  const homes = new Map(blocks.flatMap((block) => block.nodes.map((node) => [node, block])));
  const readers = new Map<string | null, Set<Block | undefined>>();
  for (const node of nodes) {
    for (const { source } of node.ports) {
      readers.set(source, (readers.get(source) ?? new Set()).add(homes.get(node)));
    }
  }
  return nodes.flatMap((node) => {
    const block = homes.get(node);
    if (!block) return [node];
    if (node.name !== block.name) return [];
    const values = block.nodes.flatMap((each) => each.values);
    const own = new Set<string | null>([null, ...values.map(({ name }) => name)]);
    const ports = block.nodes
      .flatMap((each) => each.ports)
      .filter(({ source, constant }) => !constant && !own.has(source));
    return {
      ...node,
      ports: [...new Map(ports.map((port) => [port.source, port])).values()],
      values: values.filter(
        ({ name, output }) =>
          output !== null || [...(readers.get(name) ?? [])].some((home) => home !== block),
      ),
    };
  });
}
