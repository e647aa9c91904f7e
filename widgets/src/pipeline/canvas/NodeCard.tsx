import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, createContext, use, useLayoutEffect, useRef } from "react";
import { paint } from "../../shared/bitmap";
import { send } from "../../shared/connection";
import { formatSeconds } from "../../shared/format";
import { useTrait } from "../../shared/hooks";
import { ShortNames } from "../../shared/shortNames";
import { BackendTag } from "../Backends";
import type { PipelineModel, PipelineNode, Value } from "../messages";
import { formatCompact, useOffers, usePlaced } from "../placement";
import type { Block } from "./folding";
import { portShare } from "./layout";
import { Thumbnails } from "./thumbnails";

export type Card = Node<
  { model: PipelineModel; node: PipelineNode; block: Block | undefined; colour: string },
  "card" | "block"
>;

const LONGEST_DETAIL = 14;
const MOST_CONSTANTS = 2;
const MOST_PICTURES = 2;

/** The ports that refuse the wire being dragged, as `portKey` names them. */
export const Misfits = createContext(new Set<string>());

export function portKey(node: string, port: number): string {
  return `${port} ${node}`;
}

export function Picture({ value }: { value: Value }) {
  const thumbnail = use(Thumbnails).get(value.name);
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (canvas.current && thumbnail) paint(canvas.current, thumbnail);
  }, [thumbnail]);
  return thumbnail && <canvas ref={canvas} />;
}

/** What the node has found, or else its constants. */
function Details({ node }: { node: PipelineNode }) {
  const answer = use(Thumbnails).get(node.values[0]?.name ?? "")?.answer;
  if (answer) return <div className="al-details al-answer al-ellipsis">{answer}</div>;
  const held = node.ports.filter((port) => port.constant).slice(0, MOST_CONSTANTS);
  return held.map(({ name, constant }) => (
    <div className="al-details" key={name} title={`${name} ${constant}`}>
      <span className="al-ellipsis al-muted">
        {`${name}${constant}`.length > LONGEST_DETAIL ? name[0] : name}
      </span>{" "}
      {constant}
    </div>
  ));
}

/** The node's median time in the deployed plan, and a bar for its share of the whole. */
function Time({ model, name }: { model: PipelineModel; name: string }) {
  const times = useTrait(model, "_node_seconds");
  const { partition, foldedInto: step } = usePlaced(model, name) ?? {};
  if (partition) {
    return (
      <span className="al-partition al-ellipsis" title="Its partition, which is timed as a whole">
        {partition}
      </span>
    );
  }
  if (typeof step === "number") {
    return (
      <span className="al-time" title="It is folded into another node's step, and timed there">
        in step {step}
      </span>
    );
  }
  const seconds = times.find(([node]) => node === name)?.[1];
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

export function NodeCard({ data: { model, node, colour } }: NodeProps<Card>) {
  const selected = useTrait(model, "_selected");
  const misfits = use(Misfits);
  const placed = usePlaced(model, node.name);
  const title = use(ShortNames).title(node.values[0]?.alias || node.name);
  const multiplyAdds = placed?.costs?.multiplyAdds;
  const backend = placed?.backends.find((name) => name !== "cpu") ?? placed?.backends[0];
  const canMove = useOffers(model).length > 0;
  const holdsIt = node.ports.some((port) => port.constant && port.source === selected);
  const chosen = node.values.find((value) => value.name === selected || holdsIt);
  const { activation } = node.parameters;
  const several = node.values.length > 1;
  // Many values share one picture: that of the chosen one.
  const shared = node.values.length > MOST_PICTURES ? (chosen ?? node.values[0]) : undefined;
  const state = node.waiting ? "waiting" : node.fault ? "faulty" : "healthy";
  const style = { "--family": colour, "--tensor": chosen?.colour } as CSSProperties;
  return (
    <div
      className="al-node"
      style={style}
      data-state={state}
      data-backend={backend}
      data-selected={Boolean(chosen)}
    >
      <header className="al-ellipsis" title={node.name}>
        {title}
      </header>
      <div className="al-node-body" data-many={Boolean(shared)}>
        {shared?.shape && <Picture value={shared} />}
        {node.values.map((value) => (
          <button
            key={value.name}
            type="button"
            className="al-thumbnail"
            tabIndex={several ? 0 : -1}
            aria-label={`Show ${value.name}`}
            aria-pressed={value === chosen}
            onClick={(event) => {
              if (!several || event.shiftKey || event.ctrlKey || event.metaKey) return;
              event.stopPropagation();
              send(model, "select", { tensor: value.name });
            }}
          >
            {!shared && value.shape !== null && <Picture value={value} />}
            <span className="al-tags">
              {several && <span className="al-ellipsis">{value.label}</span>}
              {node.kind === "operator" && !several && !title.startsWith(node.origin) && (
                <span className="al-ellipsis" title={node.origin}>
                  {node.origin}
                </span>
              )}
              {activation && activation !== "none" && (
                <span title="Fused activation">{activation}</span>
              )}
              {value.output !== null && <span title={`The output ${value.output}`}>out</span>}
            </span>
          </button>
        ))}
        {placed && canMove && <BackendTag node={node} placed={placed} />}
        <Details node={node} />
        {node.fault && (
          <div className="al-node-fault" title={node.fault}>
            <span>{node.fault}</span>
          </div>
        )}
        {node.ports.map(
          (port, index) =>
            !port.constant && (
              <Handle
                key={port.name}
                id={String(index)}
                type="target"
                position={Position.Left}
                title={port.name}
                data-wire={port.source !== null ? "present" : port.optional ? "spare" : "missing"}
                data-fits={!misfits.has(portKey(node.name, index))}
                style={{ top: `${100 * portShare(node, index)}%` }}
              />
            ),
        )}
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
      <footer className={node.kind === "operator" ? "al-of-plan" : undefined}>
        {node.kind === "operator" ? (
          !node.fault && (
            <>
              {multiplyAdds ? (
                <span title="Multiply-adds">{formatCompact(multiplyAdds)}</span>
              ) : null}
              <Time model={model} name={node.name} />
            </>
          )
        ) : (
          <span className="al-ellipsis" title={node.origin}>
            {node.origin}
          </span>
        )}
      </footer>
    </div>
  );
}
