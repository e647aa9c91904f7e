// Finds the blocks that a model repeats, such as a transformer's layers, to draw each as one card.
import { shortener } from "../../shared/names";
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

/** The numbered scope that holds most of the nodes, such as "/encoder/layer.3/", and how many. */
function scopeOf(nodes: PipelineNode[]): { scope: string; held: number } {
  const counts = new Map<string, number>();
  for (const { name } of nodes) {
    for (const { index } of name.matchAll(/\d[/._]/g)) {
      const scope = name.slice(0, index + 2);
      counts.set(scope, (counts.get(scope) ?? 0) + 1);
    }
  }
  const scopes = [...counts].filter(([, held]) => 2 * held > nodes.length);
  const [scope = "", held = 0] = scopes.sort(([a], [b]) => b.length - a.length)[0] ?? [];
  return { scope, held };
}

/** Cuts a run into the most blocks, where their names say or else where the fewest values cross. */
function cut(nodes: PipelineNode[], { start, length, period }: Run): PipelineNode[][] {
  const lastRead = new Map(nodes.flatMap(({ ports }, at) => ports.map((p) => [p.source, at])));
  const choices = Array.from({ length: Math.min(period, length - 2 * period + 1) }, (_, shift) => {
    const [first, count] = [start + shift, Math.floor((length - shift) / period)];
    const block = nodes.slice(first, first + period);
    const crossing = block
      .flatMap(({ values }) => values)
      .filter(({ name }) => (lastRead.get(name) ?? 0) >= first + period).length;
    return { first, count, crossing, named: scopeOf(block).held };
  });
  choices.sort((a, b) => b.count - a.count || b.named - a.named || a.crossing - b.crossing);
  const { first = 0, count = 0 } = choices[0] ?? {};
  return Array.from({ length: count }, (_, k) => nodes.slice(first + k * period).slice(0, period));
}

function blocksAmong(nodes: PipelineNode[], keyOf: (node: PipelineNode) => number): Block[] {
  const run = nodes.length < FEWEST_FOLDED ? null : longestRun(nodes.map(keyOf));
  if (!run || covered(run) < FEWEST_FOLDED / 2) return [];
  const repeats = run.period < SHORTEST ? [] : cut(nodes, run);
  const titles = repeats.map((each) => scopeOf(each).scope.slice(0, -1).split("/").at(-1));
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

/** Shortens a name to a card's title. Inside a block, it need only differ from that block's others. */
export function titler(nodes: PipelineNode[], most: number): (name: string) => string {
  const blocks = findBlocks(nodes).map((block) => block.nodes);
  const inBlocks = new Set(blocks.flat());
  const titles = new Map<string, string>();
  for (const group of [nodes.filter((node) => !inBlocks.has(node)), ...blocks]) {
    const scope = blocks.includes(group) ? scopeOf(group).scope : "";
    // PyTorch ends nearly every name in the same way.
    const plain = (name: string) => name.replace(scope, "").replace(/(?<=.)_output_0/g, "");
    const shorten = shortener(
      group.map(({ name }) => plain(name)),
      most,
    );
    for (const { name } of group) titles.set(name, shorten(plain(name)));
  }
  const shorten = shortener([], most);
  return (name) => titles.get(name) ?? shorten(name);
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
