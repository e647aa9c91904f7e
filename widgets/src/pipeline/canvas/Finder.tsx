import type { KeyboardEvent } from "react";
import type { PipelineNode } from "../messages";

/** The nodes that have every word in a name, their operator, a shape or their fault. */
export function findNodes(nodes: PipelineNode[], query: string): PipelineNode[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [];
  return nodes.filter((node) => {
    const values = node.values.flatMap(({ name, shape }) => [name, shape?.replaceAll("×", "x")]);
    const text = [node.name, node.origin, node.waiting ? "" : node.fault, ...values].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  });
}

interface Props {
  query: string;
  found: PipelineNode[];
  current: PipelineNode | undefined;
  onQuery: (query: string) => void;
  onSelect: (node: PipelineNode | undefined) => void;
}

/** Enter goes to the next node that matches, and Shift+Enter to the one before. */
export function Finder({ query, found, current, onQuery, onSelect }: Props) {
  const index = current ? found.indexOf(current) : -1;
  function onKeyDown(event: KeyboardEvent) {
    event.stopPropagation(); // the canvas would take Backspace for deleting a node
    if (event.key !== "Enter") return;
    onSelect(found.at(event.shiftKey ? Math.max(0, index) - 1 : (index + 1) % found.length));
  }
  return (
    <span className="al-finder">
      <input
        className="al-input"
        type="search"
        placeholder="Find a layer…"
        aria-label="Find a layer"
        spellCheck={false}
        value={query}
        onChange={(event) => onQuery(event.target.value)}
        onKeyDown={onKeyDown}
      />
      {query.trim() && (
        <output className="al-muted">
          {index < 0 ? `${found.length} found` : `${index + 1} of ${found.length}`}
        </output>
      )}
    </span>
  );
}
