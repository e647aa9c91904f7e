import { useMemo } from "react";
import { send } from "../shared/connection";
import { Button } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { formatCount } from "../shared/instrument";
import { shortener } from "../shared/names";
import type { FootprintModel, Segment } from "./messages";

const LONGEST_NAME = 36;

/** The layers or tensors that fill a part, largest first. */
export function Shares({ model, segment }: { model: FootprintModel; segment: Segment }) {
  const { shares, colour, about } = segment;
  const selected = useTrait(model, "_selected");
  const short = useMemo(
    () =>
      shortener(
        shares.map(({ name }) => name),
        LONGEST_NAME,
      ),
    [shares],
  );
  return (
    <section className="al-shares" aria-label="What fills it">
      <div className="al-heading">{segment.name}</div>
      <p className="al-muted">{about}</p>
      <div className="al-shares-list">
        {shares.map(({ name, tensor, bytes }) => (
          <Button
            key={name}
            title={`${name}: ${formatCount(bytes)} bytes`}
            pressed={tensor === selected}
            onClick={() => send(model, "select", { tensor })}
          >
            <span className="al-ellipsis">{short(name)}</span>
            <span className="al-share">
              <i style={{ background: colour, width: `${(100 * bytes) / segment.bytes}%` }} />
            </span>
            <b>{formatBytes(bytes)}</b>
          </Button>
        ))}
      </div>
    </section>
  );
}
