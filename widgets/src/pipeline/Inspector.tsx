import { ask, type Model, send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { ParameterForm } from "./ParameterForm";
import type { Operator, PipelineNode } from "./types";

/** What each port reads: the way to wire from the keyboard. */
function Wiring(props: { model: Model; node: PipelineNode; nodes: PipelineNode[] }) {
  const { model, node, nodes } = props;
  const others = nodes.filter((other) => other !== node);
  const sources = others.flatMap((other) => other.values.map((value) => value.name));
  return node.ports.map((port, index) => (
    <div className="al-field" key={port.name}>
      <span className="al-ellipsis">{node.ports.length > 1 ? `input ${port.name}` : "input"}</span>
      <Select
        label={`Input ${port.name}`}
        value={port.source}
        options={[null, ...sources]}
        text={(source) => source ?? "not connected"}
        onChange={(value) => send(model, "connect", { value, node: node.name, port: index })}
      />
    </div>
  ));
}

interface Props {
  model: Model;
  nodes: PipelineNode[];
  operators: Operator[];
}

/** The node that gives the selected tensor. */
export function Inspector({ model, nodes, operators }: Props) {
  const selected = useTrait<string | null>(model, "_selected");
  const node = nodes.find(({ values }) => values.some(({ name }) => name === selected));
  const value = node?.values.find(({ name }) => name === selected);
  if (!node || !value) return null;
  const isOperator = node.kind === "operator";
  const operator = isOperator ? operators.find(({ name }) => name === node.origin) : undefined;
  const summary = operator?.summary ?? `${node.kind}: ${node.origin}`;
  return (
    <section className="al-inspector" aria-label="Selected node">
      <header>
        <strong className="al-ellipsis">{node.name}</strong>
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
        <Button
          icon="trash"
          title="Delete this node"
          onClick={(event) => {
            event.currentTarget.closest<HTMLElement>(".al-pipeline")?.focus();
            send(model, "remove", { name: node.name });
          }}
        />
      </header>
      {node.fault && !node.waiting && <p className="al-fault">{node.fault}</p>}
      <div className="al-form" key={node.name}>
        <Wiring model={model} node={node} nodes={nodes} />
        <ParameterForm
          parameters={operator?.parameters ?? []}
          values={node.parameters}
          onChange={(name, value, moving) =>
            ask(model, "set", { node: node.name, name, value, moving })
          }
        />
      </div>
    </section>
  );
}
