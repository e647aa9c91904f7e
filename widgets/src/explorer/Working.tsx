// biome-ignore-all lint/suspicious/noArrayIndexKey: rows may repeat, and hold no state
import { Fragment } from "react";
import { Empty, Swatch } from "../shared/controls";
import { Figure, Readout } from "../shared/instrument";
import type { Source, Stage, Trace } from "./types";

const VERDICTS = {
  same: "They agree to the bit.",
  order: "A kernel may take a float sum in another order, which moves its last bits.",
  differs: "They differ: this is a fault in armlab.",
  none: "",
};

/** A narrow view leaves out a `later` source's address, and its value, which the working repeats. */
function SourceCells({ source, alone, later }: { source: Source; alone: boolean; later: boolean }) {
  return (
    <>
      <td title={source.address}>
        {source.colour && <Swatch colour={source.colour} />} {source.name}
      </td>
      <td
        className="al-muted"
        data-later={later}
        title={source.offset && `offset ${source.offset}`}
      >
        {source.address}
      </td>
      {alone && <td className="al-muted al-offset">{source.offset}</td>}
      <td className="al-value">{source.value}</td>
    </>
  );
}

function StageCard({ stage }: { stage: Stage }) {
  const across = Math.max(1, ...stage.rows.map((row) => row.elements.length));
  const addressed = stage.rows.some((row) => row.elements.some((source) => source.address));
  return (
    <section className="al-working-stage">
      <header>
        <span className="al-heading">{stage.title}</span>
        <b className="al-mono">{stage.result}</b>
        {stage.others > 0 && <span className="al-muted">and {stage.others} more like it</span>}
      </header>
      <div className="al-reads">
        <table className="al-mono">
          <thead>
            <tr>
              {Array.from({ length: across }, (_, index) => (
                <Fragment key={index}>
                  <th>reads</th>
                  <th data-later={index > 0}>{addressed && "address"}</th>
                  {across === 1 && <th className="al-offset">{addressed && "offset in bytes"}</th>}
                  <th className="al-value">value</th>
                </Fragment>
              ))}
              <th />
            </tr>
          </thead>
          <tbody>
            {stage.rows.map((row, index) => (
              <tr key={index}>
                {row.elements.map((source, column) => (
                  <SourceCells
                    key={column}
                    source={source}
                    alone={across === 1}
                    later={column > 0}
                  />
                ))}
                {row.elements.length < across && (
                  <>
                    <td />
                    <td data-later="true" />
                    <td />
                  </>
                )}
                <td>{row.working}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {stage.moreRows > 0 && <span className="al-muted">and {stage.moreRows} more</span>}
      </div>
      <dl>
        {stage.moreLines > 0 && <dt>after {stage.moreLines} more lines:</dt>}
        {stage.lines.map(([what, numbers], index) => (
          <div key={index}>
            <dt>{what}</dt>
            <dd className="al-mono">{numbers}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Working({ trace, pinned }: { trace: Trace; pinned: boolean }) {
  return (
    <>
      <div className="al-working" data-stages={trace.stages.length}>
        {trace.verdict === "none" && <Empty>There is no trace: {trace.reason}.</Empty>}
        {trace.stages.map((stage, index) => (
          <StageCard key={index} stage={stage} />
        ))}
      </div>
      <Readout>
        <b>{trace.element}</b>
        {pinned && <span className="al-badge">pinned</span>}
        <Figure label="the kernel gave">{trace.kernel}</Figure>
        {trace.worked && <Figure label="this arithmetic gives">{trace.worked}</Figure>}
        <span className={trace.verdict === "differs" ? "al-warning" : "al-muted"}>
          {VERDICTS[trace.verdict]}
        </span>
      </Readout>
    </>
  );
}
