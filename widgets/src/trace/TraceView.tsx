// biome-ignore-all lint/suspicious/noArrayIndexKey: rows may repeat, and hold no state
import "./trace.css";
import { Fragment } from "react";
import { type Model, send } from "../shared/connection";
import { Button, Empty, Swatch } from "../shared/controls";
import { shortName } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { formatCount, plural } from "../shared/instrument";

/** One of the pipeline's tensors has a colour and bytes. The padding, for one, has neither. */
interface Element {
  name: string;
  index: number[];
  value: string;
  colour?: string;
  real?: string | null;
  bytes?: string;
  offset?: number;
}

interface Stage {
  title: string;
  result: string;
  rows: { reads: Element[]; working: string }[];
  moreRows: number;
  lines: [what: string, numbers: string][];
}

interface Shown {
  /** The elements that were followed. The last is explained. */
  trail: Element[];
  operator: string | null;
  /** The port of each constant that it reads. */
  ports: [name: string, port: string][];
  rival: { name: string; real: string } | null;
  stages: Stage[];
  worked: string | null;
  remark: string;
}

function Name({ element: { name, index, colour }, port }: { element: Element; port?: string }) {
  return (
    <>
      {colour && <Swatch colour={colour} />}
      <span className="al-ellipsis al-keep-end">
        <bdi>{port ?? shortName(name)}</bdi>
      </span>
      {index.length > 0 && <span className="al-mono">[{index.join(", ")}]</span>}
    </>
  );
}

function Read({ model, element, port }: { model: Model; element: Element; port?: string }) {
  const { name, index, value, real, bytes, offset } = element;
  return (
    <>
      <td className="al-read">
        <Button
          disabled={!bytes}
          title={bytes && `Follow ${name}[${index.join(", ")}], at byte ${offset} of its tensor`}
          onClick={() => send(model, "follow", { name, index })}
        >
          <Name element={element} port={port} />
        </Button>
      </td>
      <td className="al-mono al-muted">{bytes}</td>
      <td className="al-mono" title={real ? `stands for ${real}` : undefined}>
        {value}
      </td>
    </>
  );
}

function Reads({ model, stage }: { model: Model; stage: Stage }) {
  const ports = new Map(useTrait<Shown | null>(model, "_shown")?.ports);
  const across = Math.max(...stage.rows.map((row) => row.reads.length));
  return (
    <tbody>
      <tr>
        {Array.from({ length: across }, (_, column) => (
          <Fragment key={column}>
            <th>
              {column === 0
                ? `${stage.title}: ${plural(stage.rows.length + stage.moreRows, "term")}`
                : ""}
            </th>
            <th>bytes</th>
            <th>value</th>
          </Fragment>
        ))}
        <th>{stage.result}</th>
      </tr>
      {stage.rows.map((row, index) => (
        <tr key={index}>
          {row.reads.map((element, column) => (
            <Read key={column} model={model} element={element} port={ports.get(element.name)} />
          ))}
          {row.reads.length < across && <td colSpan={3 * (across - row.reads.length)} />}
          <td className="al-mono">{row.working}</td>
        </tr>
      ))}
      {stage.moreRows > 0 && (
        <tr>
          <td className="al-muted">and {formatCount(stage.moreRows)} more</td>
        </tr>
      )}
    </tbody>
  );
}

function Summary({ model, shown }: { model: Model; shown: Shown }) {
  const { trail, rival, stages, worked } = shown;
  const { value, real, bytes, offset = 0 } = trail.at(-1) as Element;
  const facts: [string, string | null | undefined][] = [
    [real ? "raw value" : "value", value],
    ["real value", real],
    [`in ${rival?.name}`, rival?.real],
    [`bytes at offset ${formatCount(offset)}`, bytes],
  ];
  const list = (pairs: typeof facts) =>
    pairs.map(
      ([what, text], index) =>
        text && (
          <div key={index}>
            <span className="al-muted al-ellipsis" title={what}>
              {what}
            </span>
            <span className="al-mono">{text}</span>
          </div>
        ),
    );
  return (
    <aside aria-label="Traced value">
      <div className="al-facts">{list(facts)}</div>
      <Button onClick={() => send(model, "bytes")}>Show its bytes in the arena</Button>
      {worked && (
        <>
          <div className="al-heading">{shown.operator}</div>
          {list([...(stages[0]?.lines ?? []), ["this arithmetic gives", worked]])}
        </>
      )}
    </aside>
  );
}

export function TraceView({ model }: { model: Model }) {
  const shown = useTrait<Shown | null>(model, "_shown");
  if (!shown) return <Empty>Select a node that runs, or click a value in its picture.</Empty>;
  const { trail, stages, remark } = shown;
  return (
    <section className="al-instrument al-trace" aria-label="Trace">
      <nav className="al-bar" aria-label="Trail">
        {trail.map((element, step) => (
          <Fragment key={step}>
            {step > 0 && <span className="al-muted">←</span>}
            <Button
              title={element.name}
              pressed={step === trail.length - 1}
              onClick={() => send(model, "back", { length: step + 1 })}
            >
              <Name element={element} />
            </Button>
          </Fragment>
        ))}
        {trail.length === 1 && stages.length > 0 && (
          <span className="al-muted al-ellipsis">
            Click what it reads to follow that back, or the picture for another value.
          </span>
        )}
      </nav>
      <div className="al-trace-body">
        <Summary model={model} shown={shown} />
        {remark ? (
          <Empty>{remark[0]?.toUpperCase() + remark.slice(1)}.</Empty>
        ) : (
          <div className="al-trace-reads" key={JSON.stringify(trail.at(-1))}>
            {stages.map(
              (stage, index) =>
                stage.rows.length > 0 && (
                  <table key={index}>
                    <Reads model={model} stage={stage} />
                  </table>
                ),
            )}
          </div>
        )}
      </div>
    </section>
  );
}
