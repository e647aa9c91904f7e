import { useCallback, useEffect, useEffectEvent, useMemo, useState } from "react";
import type { PipelineNode } from "../messages";
import { findBlocks, withFolded } from "./folding";
import { ownerOf } from "./layout";

/** Blocks start folded. One opens on a click, with a fault, or when a tensor in it is selected. */
export function useFolding(all: PipelineNode[], selected: string | null) {
  const blocks = useMemo(() => findBlocks(all), [all]);
  const [opened, setOpened] = useState<string[]>([]);
  const folded = useMemo(() => {
    const isSound = ({ fault, waiting }: PipelineNode) => !fault || waiting;
    const shut = blocks.filter(({ name, nodes }) => !opened.includes(name) && nodes.every(isSound));
    return new Map(shut.map((block) => [block.name, block]));
  }, [blocks, opened]);
  const nodes = useMemo(() => withFolded(all, [...folded.values()]), [all, folded]);
  /** The name of the card that shows a node. */
  const cardOf = useMemo(() => {
    const homes = [...folded].flatMap(([name, { nodes }]) => nodes.map((n) => [n, name] as const));
    const cards = new Map(homes);
    return (node: PipelineNode) => cards.get(node) ?? node.name;
  }, [folded]);
  const open = useCallback((name: string) => setOpened((opened) => [...opened, name]), []);

  const reveal = useEffectEvent((name: string | null) => {
    const hidden = ownerOf(nodes, name) ? undefined : ownerOf(all, name);
    if (hidden) open(cardOf(hidden));
  });
  useEffect(() => reveal(selected), [selected]);

  const allAreFolded = blocks.every(({ name }) => !opened.includes(name));
  return {
    nodes,
    folded,
    open,
    canFold: blocks.length > 0,
    allAreFolded,
    toggle: () => setOpened(allAreFolded ? blocks.map(({ name }) => name) : []),
    cardOf,
    /** The nodes that these cards stand for. */
    inside: (names: string[]) =>
      names.flatMap((name) => folded.get(name)?.nodes.map((node) => node.name) ?? name),
  };
}
