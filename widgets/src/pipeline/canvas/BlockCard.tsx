import { Handle, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, createContext, use } from "react";
import { formatSeconds } from "../../shared/format";
import { useTrait } from "../../shared/hooks";
import { plural } from "../../shared/instrument";
import { formatCompact, usePlacement } from "../placement";
import type { Block } from "./folding";
import { portShare } from "./layout";
import { type Card, Picture } from "./NodeCard";

export const OpenBlock = createContext((_name: string) => {});

/** A folded block: what it gives, and its nodes' work and time together. */
export function BlockCard({ data: { model, node, colour, block } }: NodeProps<Card>) {
  const { title, number, count, nodes } = block as Block;
  const [open, selected] = [use(OpenBlock), useTrait(model, "_selected")];
  const names = new Set(nodes.map(({ name }) => name));
  const times = useTrait(model, "_node_seconds").filter(([name]) => names.has(name));
  const placed = usePlacement(model).nodes.filter(({ name }) => names.has(name));
  const multiplyAdds = placed.reduce((sum, { costs }) => sum + (costs?.multiplyAdds ?? 0), 0);
  const chosen = nodes.flatMap(({ values }) => values).find(({ name }) => name === selected);
  const result = node.values.at(-1);
  return (
    <div
      className="al-node al-block"
      style={{ "--family": colour, "--tensor": chosen?.colour } as CSSProperties}
      data-selected={Boolean(chosen)}
    >
      <header className="al-ellipsis" title={`${title}: block ${number} of ${count} alike`}>
        {title}
      </header>
      <div className="al-node-body">
        <div className="al-thumbnail">
          {result?.shape && <Picture value={result} />}
          <span className="al-tags">
            <span>
              {number} of {count}
            </span>
          </span>
        </div>
        <button
          type="button"
          className="al-unfold nodrag"
          aria-label={`Unfold ${title}`}
          onClick={(event) => {
            event.stopPropagation();
            open(node.name);
          }}
        >
          + {plural(nodes.length, "node")}
        </button>
        {node.ports.map(({ source }, index) => (
          <Handle
            key={source}
            id={String(index)}
            type="target"
            position={Position.Left}
            isConnectable={false}
            style={{ top: `${100 * portShare(node, index)}%` }}
          />
        ))}
        {node.values.map((value, index) => (
          <Handle
            key={value.name}
            id={String(index)}
            type="source"
            position={Position.Right}
            title={value.name}
            style={{
              top: `${(100 * (index + 0.5)) / node.values.length}%`,
              background: value.colour,
            }}
          />
        ))}
      </div>
      <footer className="al-of-plan">
        {multiplyAdds > 0 && <span title="Multiply-adds">{formatCompact(multiplyAdds)}</span>}
        {times.length > 0 && (
          <span className="al-time">
            {formatSeconds(times.reduce((sum, [, seconds]) => sum + seconds, 0))}
          </span>
        )}
      </footer>
    </div>
  );
}
