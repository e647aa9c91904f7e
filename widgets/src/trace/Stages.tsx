// The arithmetic of one element, which Trace and the Explorer both show.
// biome-ignore-all lint/suspicious/noArrayIndexKey: rows may repeat, and hold no state
import "./stages.css";
import { Fragment, type ReactNode } from "react";
import { Swatch } from "../shared/controls";
import { formatCount, plural } from "../shared/instrument";
import { placeHeading, readsAcross, writeIndex } from "./layout";
import type { Read, ShownStage } from "./messages";

export function Name({ read, label = read.name }: { read: Read; label?: string }) {
  return (
    <span className="al-read-name">
      {read.colour && <Swatch colour={read.colour} />}
      <span className="al-ellipsis">{label}</span>
      <span className="al-mono">{writeIndex(read)}</span>
    </span>
  );
}

/** Draws the first cell of a read. */
type NameOf = (read: Read) => ReactNode;

function ReadCells({ read, alone, name }: { read?: Read; alone: boolean; name: NameOf }) {
  const offset = read?.offset_sum && `${read.offset_sum} = ${read.offset}`;
  const real = read?.real ? `, which stand for ${read.real}` : "";
  const about = read?.bytes && `Bytes ${read.bytes}${real}`;
  return (
    <>
      <td className="al-read">{read && name(read)}</td>
      <td className="al-muted al-place" title={offset && `offset ${offset}`}>
        {read?.address ?? read?.bytes}
      </td>
      {alone && <td className="al-muted al-offset">{offset}</td>}
      <td className="al-value" title={about}>
        {read?.value}
      </td>
    </>
  );
}

function Reads({ stage, name }: { stage: ShownStage; name: NameOf }) {
  const columns = Array.from({ length: readsAcross(stage) }, (_, column) => column);
  const [alone, place] = [columns.length === 1, placeHeading(stage)];
  return (
    <div className="al-reads" data-alone={alone}>
      <table className="al-mono">
        <thead>
          <tr>
            {columns.map((column) => (
              <Fragment key={column}>
                <th>{column === 0 && plural(stage.rows.length + stage.more_rows, "term")}</th>
                <th className="al-place">{place}</th>
                {alone && <th className="al-offset">{place && "offset in bytes"}</th>}
                <th className="al-value">value</th>
              </Fragment>
            ))}
            <th />
          </tr>
        </thead>
        <tbody>
          {stage.rows.map((row, index) => (
            <tr key={index}>
              {columns.map((column) => (
                <ReadCells key={column} read={row.reads[column]} alone={alone} name={name} />
              ))}
              <td>{row.working}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {stage.more_rows > 0 && (
        <span className="al-muted">and {formatCount(stage.more_rows)} more</span>
      )}
    </div>
  );
}

export function Stages({ stages, name }: { stages: ShownStage[]; name: NameOf }) {
  return stages.map((stage, index) => (
    <section key={index} className="al-arithmetic">
      <header>
        <span className="al-heading">{stage.title}</span>
        <b className="al-mono">{stage.result}</b>
        {stage.others > 0 && <span className="al-muted">and {stage.others} more like it</span>}
      </header>
      {stage.rows.length > 0 && <Reads stage={stage} name={name} />}
      {stage.lines.length > 0 && (
        <div className="al-arithmetic-lines">
          {stage.lines.map(([what, numbers], line) => (
            <div key={line}>
              <span className="al-muted">{what}</span>
              <span className="al-mono">{numbers}</span>
            </div>
          ))}
        </div>
      )}
    </section>
  ));
}
