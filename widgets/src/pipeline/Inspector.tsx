import { use } from "react";
import { ask, send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { formatCount } from "../shared/instrument";
import { ShortNames } from "../shared/shortNames";
import { HintField, Reasons } from "./Backends";
import { ownerOf } from "./canvas/layout";
import { Thumbnails } from "./canvas/thumbnails";
import type { Operator, PipelineModel, PipelineNode } from "./messages";
import { ParameterForm } from "./ParameterForm";
import { usePlaced } from "./placement";

/** What each port reads: the way to wire from the keyboard. */
function Wiring(props: { model: PipelineModel; node: PipelineNode; nodes: PipelineNode[] }) {
  const { model, node, nodes } = props;
  const { short } = use(ShortNames);
  const others = nodes.filter((other) => other !== node);
  const sources = others.flatMap((other) => other.values.map((value) => value.name));
  const selected = useTrait(model, "_selected");
  return node.ports.map((port, index) => (
    <div className="al-field" key={port.name} data-constant={Boolean(port.constant)}>
      <span className="al-ellipsis">
        {port.name.length > 2 ? port.name : node.ports.length > 1 ? `input ${port.name}` : "input"}
      </span>
      {port.constant ? (
        <>
          <Button
            title={`Show ${port.source}`}
            pressed={port.source === selected}
            onClick={() =>
              send(model, "select", {
                tensor: port.source === selected ? (node.values[0]?.name ?? null) : port.source,
              })
            }
          >
            <span className="al-ellipsis">{port.constant}</span>
          </Button>
          <Button
            icon="close"
            className="al-detach"
            title={`Disconnect ${port.name}`}
            onClick={() => send(model, "connect", { value: null, node: node.name, port: index })}
          />
        </>
      ) : (
        <Select
          label={`Input ${port.name}`}
          value={port.source}
          options={[null, ...sources]}
          text={(source) => (source === null ? "not connected" : short(source))}
          onChange={(value) => send(model, "connect", { value, node: node.name, port: index })}
        />
      )}
    </div>
  ));
}

function NodeCosts({ model, name }: { model: PipelineModel; name: string }) {
  const costs = usePlaced(model, name)?.costs;
  if (!costs) return null;
  const count = (number: number, noun: string) =>
    number > 0 && (
      <span>
        <b>{formatCount(number)}</b> {noun}
      </span>
    );
  return (
    <output className="al-costs al-of-plan" aria-label="Costs">
      {count(costs.multiplyAdds, "multiply-adds")}
      {count(costs.parameters, "parameters")}
      <span>
        <b>{formatBytes(costs.bytesRead)}</b> read
      </span>
      <span>
        <b>{formatBytes(costs.bytesWritten)}</b> written
      </span>
    </output>
  );
}

interface Props {
  model: PipelineModel;
  nodes: PipelineNode[];
  operators: Operator[];
}

/** The node that gives the selected tensor. */
export function Inspector({ model, nodes, operators }: Props) {
  const selected = useTrait(model, "_selected");
  const node = ownerOf(nodes, selected);
  const value = node?.values.find(({ name }) => name === selected) ?? node?.values[0];
  const { short } = use(ShortNames);
  const levels = use(Thumbnails).get(node?.ports[0]?.source ?? "")?.range;
  if (!node || !value) return null;
  const isOperator = node.kind === "operator";
  const operator = isOperator ? operators.find(({ name }) => name === node.origin) : undefined;
  const summary = operator
    ? `${short(node.name).startsWith(operator.name) ? "" : `${operator.name}: `}${operator.summary}`
    : `${node.kind}: ${node.origin}`;
  return (
    <section className="al-inspector" aria-label="Selected node">
      <header>
        <strong className="al-ellipsis" title={node.name}>
          {short(node.name)}
        </strong>
        <span className="al-muted al-ellipsis" title={summary}>
          {summary}
        </span>
        {isOperator && (
          <Button
            className="al-output"
            title={`Whether the pipeline returns ${value.name}`}
            pressed={value.output !== null}
            onClick={() => send(model, "output", { value: value.name, keep: !value.output })}
          >
            Output
          </Button>
        )}
        {isOperator && (
          <Button
            icon="duplicate"
            title="Duplicate this node"
            onClick={() => send(model, "duplicate", { names: [node.name] })}
          />
        )}
        <Button
          icon="trash"
          title="Delete this node"
          onClick={(event) => {
            event.currentTarget.closest<HTMLElement>(".al-pipeline")?.focus();
            send(model, "remove", { names: [node.name] });
          }}
        />
      </header>
      {node.fault && !node.waiting && <p className="al-fault">{node.fault}</p>}
      <div className="al-deployed">
        <NodeCosts model={model} name={node.name} />
        <HintField model={model} node={node} />
      </div>
      <Reasons model={model} name={node.name} />
      <div className="al-form" key={node.name}>
        <Wiring model={model} node={node} nodes={nodes} />
        <ParameterForm
          parameters={operator?.parameters.filter(({ name }) => name in node.parameters) ?? []}
          levels={levels}
          values={node.parameters}
          onChange={(name, value, moving) =>
            ask(model, "set", { node: node.name, name, value, moving })
          }
        />
      </div>
    </section>
  );
}
