// biome-ignore-all lint/suspicious/noArrayIndexKey: a trail may repeat, and holds no state
import "./trace.css";
import { Fragment, useMemo } from "react";
import { send } from "../shared/connection";
import { Button, Empty } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { formatCount } from "../shared/instrument";
import { shortener } from "../shared/names";
import { asSentence, writeIndex } from "./layout";
import type { Read, Shown, TraceModel } from "./messages";
import { Name, Stages } from "./Stages";

function Summary({ model, shown }: { model: TraceModel; shown: Shown }) {
  const { value, real, bytes, offset = 0 } = shown.trail.at(-1) as Read;
  const facts = [
    [real ? "raw value" : "value", value],
    ["real value", real],
    [`in ${shown.other?.title || "the other model"}`, shown.other?.real],
    [`bytes at offset ${formatCount(offset)}`, bytes],
  ];
  const fact = (what?: string | null, text?: string | null) =>
    text && (
      <div key={what}>
        <span className="al-muted al-ellipsis" title={what ?? ""}>
          {what}
        </span>
        <span className="al-mono">{text}</span>
      </div>
    );
  return (
    <aside aria-label="Traced value">
      <div className="al-facts">{facts.map(([what, text]) => fact(what, text))}</div>
      {fact(`${shown.operator}'s arithmetic gives`, shown.worked)}
      <Button onClick={() => send(model, "bytes")}>Show its bytes in the arena</Button>
    </aside>
  );
}

function Trace({ model, shown }: { model: TraceModel; shown: Shown }) {
  const { trail, stages, remark } = shown;
  const ports = new Map(shown.ports);
  const short = useMemo(() => {
    const reads = stages.flatMap((stage) => stage.rows.flatMap((row) => row.reads));
    return shortener(new Set([...trail, ...reads].map((read) => read.name)), 28);
  }, [trail, stages]);

  function nameOf(read: Read) {
    const { name, index, bytes, offset } = read;
    return (
      <Button
        disabled={!bytes}
        title={bytes && `Follow ${name}${writeIndex(read)}, at byte ${offset} of its tensor`}
        onClick={() => send(model, "follow", { name, index })}
      >
        <Name read={read} label={ports.get(name) ?? short(name)} />
      </Button>
    );
  }

  return (
    <section className="al-instrument al-trace" aria-label="Trace">
      <nav className="al-bar" aria-label="Trail">
        {trail.map((read, step) => (
          <Fragment key={step}>
            {step > 0 && <span className="al-muted">←</span>}
            <Button
              title={read.name}
              pressed={step === trail.length - 1}
              onClick={() => send(model, "back", { length: step + 1 })}
            >
              <Name read={read} label={short(read.name)} />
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
          <Empty>{asSentence(remark)}</Empty>
        ) : (
          <div className="al-trace-reads" key={JSON.stringify(trail.at(-1))}>
            <Stages stages={stages} name={nameOf} />
          </div>
        )}
      </div>
    </section>
  );
}

export function TraceView({ model }: { model: TraceModel }) {
  const shown = useTrait(model, "_shown");
  if (!shown) return <Empty>Select a node that runs, or click a value in its picture.</Empty>;
  return <Trace model={model} shown={shown} />;
}
