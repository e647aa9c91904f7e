// How Compare and the Quantise tab write and draw a layer's errors.
import "./errors.css";
import { type RefObject, useEffect } from "react";
import { formatValue } from "../shared/format";
import { clamp } from "../shared/instrument";

const INFINITE = 1e30;

export const EXPLANATIONS = {
  own: "The error that this layer makes on exact inputs: its rms over that of the values",
  clipped: "The share of its values that lie outside its range",
  effect: "How far this layer's own error alone moves the outputs: rms over rms",
};

export function formatError(error: number | null, digits = 3): string {
  if (error === null || error >= INFINITE) return "∞";
  return error > 0 && error < 1e-4 ? error.toExponential(1) : formatValue(error, digits);
}

export function formatShare(share: number | null): string {
  if (share === null || share >= INFINITE) return "∞";
  return `${formatError(100 * share, share < 0.1 ? 2 : 3)}%`;
}

/** A share that may not have been measured. One that is nothing is faint. */
export function Share({ of }: { of: number | null }) {
  if (of) return of < 1e-5 ? "<0.001%" : formatShare(of);
  return <span className="al-faint">{of === null ? "–" : "0"}</span>;
}

/** A layer's effect, with a bar that is full for the `largest`. */
export function Effect({ of, largest }: { of: number | null; largest: number }) {
  return (
    <div className="al-effect">
      <span>
        <Share of={of} />
      </span>
      <span>{!!of && <i style={{ width: `${clamp((100 * of) / largest, 1, 100)}%` }} />}</span>
    </div>
  );
}

/** Keeps a table's row in sight. Not scrollIntoView, which would move the notebook too. */
export function useRowInSight(frame: RefObject<HTMLElement | null>, index: number) {
  useEffect(() => {
    const [box, row] = [frame.current, frame.current?.querySelectorAll("tbody tr")[index]];
    if (!box || !(row instanceof HTMLElement)) return;
    const [least, most] = [row.offsetTop + 48 - box.clientHeight, row.offsetTop - 48];
    box.scrollTop = clamp(box.scrollTop, least, most);
  }, [frame, index]);
}
