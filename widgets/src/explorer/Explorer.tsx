import "./explorer.css";
import { type CSSProperties, Fragment, type KeyboardEvent, useMemo, useState } from "react";
import { ParameterForm } from "../pipeline/ParameterForm";
import { ask, type Model, Requests, send } from "../shared/connection";
import { Segments, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { plural } from "../shared/instrument";
import { Numbers, SheetCard } from "./Sheets";
import type { Board, Controls, Definition, Picture, Point, Sheet, Sides } from "./types";
import { Working } from "./Working";

const MOVES: Record<string, Point> = {
  ArrowUp: [0, -1, 0],
  ArrowDown: [0, 1, 0],
  ArrowLeft: [0, 0, -1],
  ArrowRight: [0, 0, 1],
  PageUp: [-1, 0, 0],
  PageDown: [1, 0, 0],
};

function written([top, right, bottom, left]: Sides): string {
  return `top ${top}, right ${right}, bottom ${bottom}, left ${left}`;
}

type Padding = NonNullable<Board["padding"]>;

function InMemory({ sheet, padding }: { sheet: Sheet; padding: Padding }) {
  return (
    <section
      className="al-sheet"
      aria-label={`${sheet.name} in memory`}
      style={{ "--al-tint": sheet.colour } as CSSProperties}
    >
      <header>
        <b>{sheet.name} in memory</b>
        <span className="al-muted">{sheet.memory}</span>
      </header>
      <Numbers grid={padding.grid} />
    </section>
  );
}

function Paddings({ padding }: { padding: Padding }) {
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

function Toolbar({ model, definition }: { model: Model; definition: Definition }) {
  const { source, type, channels, padsMemory, kernels } = useTrait<Controls>(model, "_controls");
  const change = (part: object) => send(model, "operands", { source, type, channels, ...part });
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
      <span className="al-spacer" />
      <span className="al-mono al-muted al-ellipsis" title="The kernels that ran">
        {kernels.join(", ")}
      </span>
    </div>
  );
}

export function Explorer({ model }: { model: Model }) {
  const definition = useTrait<Definition>(model, "_definition");
  const { values, fault } = useTrait<Controls>(model, "_controls");
  const board = useTrait<Board | null>(model, "_board");
  const pictures = useTrait<Picture[]>(model, "_pictures");
  const focusing = useMemo(() => new Requests(model, "focus"), [model]);
  const [pinned, setPinned] = useState(false);
  if (!board) return null;
  const focus = () => ({ ...board.focus, ...focusing.pending });

  function pointAt(output: number, point: Point, click: boolean) {
    if (click) setPinned(!pinned || String(point) !== String(focus().point));
    if (click || !pinned) focusing.ask({ output, point });
  }
  function onKeyDown(event: KeyboardEvent) {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const { output, point } = focus();
    focusing.ask({ output, point: point.map((at, axis) => at + (move[axis] ?? 0)) as Point });
  }
  const card = (sheet: Sheet) => ({
    sheet,
    picture: pictures.find((picture) => picture.name === sheet.name),
    onTurn: (planes: number) => send(model, "turn", { name: sheet.name, planes }),
  });

  return (
    <div className="al-instrument al-explorer">
      <Toolbar model={model} definition={definition} />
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
        <div className="al-explorer-board">
          <div className="al-sheets">
            {board.inputs.map((sheet, port) => (
              <Fragment key={sheet.name}>
                <SheetCard
                  {...card(sheet)}
                  onEdit={(point, text) => send(model, "edit", { name: sheet.name, point, text })}
                />
                {port === 0 && board.padding && <InMemory sheet={sheet} padding={board.padding} />}
              </Fragment>
            ))}
            {board.padding && <Paddings padding={board.padding} />}
          </div>
          <div
            className="al-sheets al-results"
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
            {board.outputs.map((sheet, output) => (
              <SheetCard
                key={sheet.name}
                {...card(sheet)}
                onPoint={(point, click) => pointAt(output, point, click)}
              />
            ))}
          </div>
          {board.trace && (
            <p className="al-explorer-hint al-muted">
              Point at a result to see its arithmetic, and click to pin it. Type over any input.
            </p>
          )}
        </div>
      </div>
      {board.trace && <Working trace={board.trace} pinned={pinned} />}
    </div>
  );
}
