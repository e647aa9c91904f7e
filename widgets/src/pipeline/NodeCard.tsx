import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, useLayoutEffect, useRef } from "react";
import { type Bitmap, paint } from "../shared/bitmap";
import { type Model, send } from "../shared/connection";
import { formatSeconds } from "../shared/format";
import { useTrait } from "../shared/hooks";
import type { PipelineNode, Value } from "./types";

export type Card = Node<{ model: Model; node: PipelineNode; colour: string }, "card">;

function Thumbnail({ model, value }: { model: Model; value: Value }) {
  const thumbnails = useTrait<(Bitmap & { name: string })[]>(model, "_thumbnails");
  const bitmap = thumbnails.find(({ name }) => name === value.name);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (canvas.current && bitmap) paint(canvas.current, bitmap);
  }, [bitmap]);
  return bitmap && <canvas ref={canvas} />;
}

/** The node's median time in the deployed plan, and a bar for its share of the whole. */
function Time({ model, name }: { model: Model; name: string }) {
  const times = useTrait<[string, number][]>(model, "_node_seconds");
  const seconds = new Map(times).get(name);
  if (seconds === undefined) return null;
  const share = seconds / times.reduce((sum, [, each]) => sum + each, Number.MIN_VALUE);
  return (
    <>
      <span className="al-share" title={`${Math.round(100 * share)}% of the time`}>
        <span style={{ width: `${100 * share}%` }} />
      </span>
      <span className="al-time">{formatSeconds(seconds)}</span>
    </>
  );
}

function along(index: number, count: number): string {
  return `${(100 * (index + 0.5)) / count}%`;
}

export function NodeCard({ data: { model, node, colour } }: NodeProps<Card>) {
  const selected = useTrait<string | null>(model, "_selected");
  const chosen = node.values.find((value) => value.name === selected);
  const several = node.values.length > 1;
  const state = node.waiting ? "waiting" : node.fault ? "faulty" : "healthy";
  const style = { "--family": colour, "--tensor": chosen?.colour } as CSSProperties;
  return (
    <div className="al-node" style={style} data-state={state} data-selected={Boolean(chosen)}>
      <header className="al-ellipsis" title={node.name}>
        {node.name}
      </header>
      <div className="al-node-body">
        {node.values.map((value) => (
          <button
            key={value.name}
            type="button"
            className="al-thumbnail"
            tabIndex={several ? 0 : -1}
            aria-label={`Show ${value.name}`}
            aria-pressed={value === chosen}
            onClick={(event) => {
              event.stopPropagation();
              send(model, "select", { name: value.name });
            }}
          >
            {value.shape !== null && <Thumbnail model={model} value={value} />}
            <span className="al-tags">
              {several && <span>{value.label}</span>}
              {value.output !== null && <span title={`The output ${value.output}`}>out</span>}
            </span>
          </button>
        ))}
        {node.fault && (
          <div className="al-node-fault" title={node.fault}>
            <span>{node.fault}</span>
          </div>
        )}
        {node.ports.map((port, index) => (
          <Handle
            key={port.name}
            id={String(index)}
            type="target"
            position={Position.Left}
            title={port.name}
            data-wire={port.source !== null ? "present" : port.optional ? "spare" : "missing"}
            style={{ top: along(index, node.ports.length) }}
          />
        ))}
        {node.values.map((value, index) => (
          <Handle
            key={value.name}
            id={String(index)}
            type="source"
            position={Position.Right}
            title={value.name}
            style={{ top: along(index, node.values.length), background: value.colour }}
          />
        ))}
      </div>
      <footer>
        {node.kind === "operator" ? (
          !node.fault && <Time model={model} name={node.name} />
        ) : (
          <span className="al-ellipsis" title={node.origin}>
            {node.origin}
          </span>
        )}
      </footer>
    </div>
  );
}
