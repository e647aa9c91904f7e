import "./explorer.css";
import { type CSSProperties, Fragment, type KeyboardEvent, useMemo, useState } from "react";
import { ParameterForm } from "../pipeline/ParameterForm";
import { ask, Requests, send } from "../shared/connection";
import { Button, Segments, Select } from "../shared/controls";
import { Embedded } from "../shared/frame";
import { useTrait } from "../shared/hooks";
import { plural } from "../shared/instrument";
import { Arithmetic } from "./Arithmetic";
import { moved, type Point, pinsAfterClick } from "./focus";
import { Numbers, TensorCard } from "./Grids";
import type { Controls, Definition, ExplorerModel, Paddings, ShownTensor } from "./messages";

function written([top, right, bottom, left]: Paddings["memory"]): string {
  return `top ${top}, right ${right}, bottom ${bottom}, left ${left}`;
}

function InMemory({ tensor, padding }: { tensor: ShownTensor; padding: Paddings }) {
  return (
    <section
      className="al-grid-card al-in-memory"
      aria-label={`${tensor.name} in memory`}
      style={{ "--al-tint": tensor.colour } as CSSProperties}
    >
      <header>
        <b>{tensor.name} in memory</b>
        <span className="al-muted">{tensor.memory}</span>
      </header>
      <Numbers grid={padding.grid} />
    </section>
  );
}

function PaddingLegend({ padding }: { padding: Paddings }) {
  return (
    <section className="al-paddings" aria-label="Paddings">
      <i data-kind="outside" />
      <p>
        <b>The operator's padding</b>: {written(padding.operator)}. It has no bytes, and its width
        changes the result.
      </p>
      <i data-kind="memory" />
      <p>
        <b>Memory padding</b>: {written(padding.memory)}. It is real bytes, here 0xdb, and changes
        only the addresses.
      </p>
    </section>
  );
}

function About({ paragraphs: [summary, ...rest] }: { paragraphs: string[] }) {
  if (!rest.length) return <p className="al-about">{summary}</p>;
  return (
    <details className="al-about">
      <summary>{summary}</summary>
      {rest.map((paragraph) => (
        <p key={paragraph}>{paragraph}</p>
      ))}
    </details>
  );
}

interface ToolbarProps {
  model: ExplorerModel;
  definition: Definition;
  controls: Controls;
}

function Toolbar({ model, definition, controls }: ToolbarProps) {
  const { source, type, channels, pads_memory: padsMemory, kernels } = controls;
  const isExamined = useTrait(model, "_microscope_id") !== null;
  const change = (part: Partial<Pick<Controls, "source" | "type" | "channels">>) =>
    send(model, "operands", { source, type, channels, ...part });
  return (
    <div className="al-bar">
      <b>{definition.name}</b>
      <span className="al-divider" />
      <Segments
        label="Operands"
        value={source}
        options={definition.sources}
        onChange={(source) => change({ source })}
      />
      {source !== "yours" && (
        <>
          <Select
            label="Type"
            value={type}
            options={definition.types}
            onChange={(type) => change({ type })}
          />
          <Select
            label="Channels"
            value={channels}
            options={[null, 1, 2, 3, 4]}
            text={(count) => (count ? plural(count, "channel") : "gray")}
            onChange={(channels) => change({ channels })}
          />
        </>
      )}
      <label className="al-explorer-switch">
        <input
          type="checkbox"
          checked={padsMemory}
          onChange={() => send(model, "pad", { padded: !padsMemory })}
        />
        Memory padding
      </label>
      <Button
        icon="chip"
        title="Watch its Arm code work on these operands"
        pressed={isExamined}
        onClick={() => send(model, "microscope", { shown: !isExamined })}
      >
        Microscope
      </Button>
      <span className="al-spacer" />
      <span className="al-mono al-muted al-ellipsis" title="The kernels that ran">
        {kernels.join(", ")}
      </span>
    </div>
  );
}

/** The microscope opens below everything else, where a click on its button might seem to do nothing. */
function reveal(element: HTMLElement | null) {
  if (element?.parentElement?.contains(document.activeElement)) {
    element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
}

export function Explorer({ model }: { model: ExplorerModel }) {
  const definition = useTrait(model, "_definition");
  const controls = useTrait(model, "_controls");
  const shown = useTrait(model, "_shown");
  const pictures = useTrait(model, "_pictures");
  const microscope = useTrait(model, "_microscope_id");
  const focusing = useMemo(() => new Requests(model, "focus"), [model]);
  const [pinned, setPinned] = useState(false);
  if (!definition || !controls || !shown) return null;
  const { values, fault } = controls;
  const focus = () => ({ ...shown.focus, ...focusing.pending });

  function pointAt(output: number, point: Point, click: boolean) {
    if (click) setPinned(pinsAfterClick(pinned, focus(), { output, point }));
    if (click || !pinned) focusing.ask({ output, point });
  }
  function onKeyDown(event: KeyboardEvent) {
    const { output, point } = focus();
    const lengths = shown?.outputs[output]?.lengths;
    const next = lengths && moved(point, event.key, lengths);
    if (!next) return;
    event.preventDefault();
    focusing.ask({ output, point: next });
  }
  const card = (tensor: ShownTensor) => ({
    tensor,
    picture: pictures.find((picture) => picture.name === tensor.name),
    onTurn: (planes: number) => send(model, "turn", { name: tensor.name, planes }),
  });

  return (
    <div className="al-instrument al-explorer">
      <Toolbar model={model} definition={definition} controls={controls} />
      <div className="al-explorer-body">
        <aside>
          <div className="al-form">
            <ParameterForm
              parameters={definition.parameters}
              values={values}
              onChange={(name, value) => ask(model, "set", { name, value })}
            />
          </div>
          <About paragraphs={definition.about} />
        </aside>
        <div className="al-explorer-tensors">
          <div className="al-grid-cards">
            {shown.inputs.map((tensor, port) => (
              <Fragment key={tensor.name}>
                <TensorCard
                  {...card(tensor)}
                  onEdit={(point, text) => send(model, "edit", { name: tensor.name, point, text })}
                />
                {port === 0 && shown.padding && (
                  <InMemory tensor={tensor} padding={shown.padding} />
                )}
              </Fragment>
            ))}
            {shown.padding && <PaddingLegend padding={shown.padding} />}
          </div>
          <div
            className="al-grid-cards al-results"
            role="application"
            aria-label="Results"
            // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move through it
            tabIndex={0}
            onKeyDown={onKeyDown}
          >
            {fault && (
              <div className="al-refusal" role="alert">
                {fault}
              </div>
            )}
            {shown.outputs.map((tensor, output) => (
              <TensorCard
                key={tensor.name}
                {...card(tensor)}
                onPoint={(point, click) => pointAt(output, point, click)}
              />
            ))}
          </div>
          {shown.trace && (
            <p className="al-explorer-hint al-muted">
              Point at a result to see its arithmetic, and click to pin it. Type over any input.
            </p>
          )}
        </div>
      </div>
      {shown.trace && <Arithmetic trace={shown.trace} pinned={pinned} />}
      {microscope && (
        <section className="al-explorer-microscope" aria-label="Microscope" ref={reveal}>
          <Embedded model={model} id={microscope} />
        </section>
      )}
    </div>
  );
}
