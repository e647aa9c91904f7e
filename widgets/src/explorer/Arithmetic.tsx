import { Empty } from "../shared/controls";
import { Figure, Readout } from "../shared/instrument";
import { writeIndex } from "../trace/layout";
import { Name, Stages } from "../trace/Stages";
import type { Trace } from "./messages";

const VERDICTS = {
  same: "They agree to the bit.",
  order: "A kernel may take a float sum in another order, which moves its last bits.",
  differs: "They differ: this is a fault in armlab.",
  none: "",
};

export function Arithmetic({ trace, pinned }: { trace: Trace; pinned: boolean }) {
  return (
    <>
      <div className="al-working" data-stages={trace.stages.length}>
        {trace.verdict === "none" && <Empty>There is no trace: {trace.reason}.</Empty>}
        <Stages stages={trace.stages} name={(read) => <Name read={read} />} />
      </div>
      <Readout>
        <b>{trace.element.name + writeIndex(trace.element)}</b>
        {pinned && <span className="al-badge">pinned</span>}
        <Figure label="the kernel gave">{trace.element.value}</Figure>
        {trace.worked && <Figure label="this arithmetic gives">{trace.worked}</Figure>}
        <span className={trace.verdict === "differs" ? "al-warning" : "al-muted"}>
          {VERDICTS[trace.verdict]}
        </span>
      </Readout>
    </>
  );
}
