// The core's latest handle events, newest first.

import { memo } from "react";
import { Empty, Swatch } from "../shared/controls";
import { formatBytes, formatSeconds } from "../shared/format";
import { formatAddress, formatCount } from "../shared/instrument";
import type { HandleEvent } from "./messages";

const onDevice = ({ backend }: HandleEvent) => backend === "opencl" || backend === "gles";

interface RowProps extends HandleEvent {
  /** Seconds since the event before. */
  gap: number | null;
  chosen: boolean;
  /** Whether host and device each have a column. */
  sided: boolean;
}

function Kind({ kind }: HandleEvent) {
  return (
    <span className="al-badge" data-state={kind}>
      {kind}
    </span>
  );
}

function Name({ colour, tensor }: HandleEvent) {
  return (
    <>
      <Swatch colour={colour} /> {tensor}
    </>
  );
}

function Sides(event: HandleEvent) {
  const what = (
    <>
      <Kind {...event} /> <Name {...event} />
    </>
  );
  const device = onDevice(event);
  return (
    <>
      <td data-side="host">{!device && what}</td>
      <td data-side="device" data-backend={device ? event.backend : undefined}>
        {device && what}
      </td>
    </>
  );
}

const Row = memo((event: RowProps) => (
  <tr aria-selected={event.chosen}>
    <td className="al-muted">{formatCount(event.sequence)}</td>
    <td className="al-muted">{event.gap === null ? "" : formatSeconds(event.gap)}</td>
    {event.sided ? (
      <Sides {...event} />
    ) : (
      <>
        <td>
          <Kind {...event} />
        </td>
        <td>
          <Name {...event} />
        </td>
      </>
    )}
    <td>{formatBytes(event.nbytes)}</td>
    <td className="al-mono">{event.address ? formatAddress(event.address) : ""}</td>
    <td>{event.backend}</td>
    <td className="al-muted">{event.detail}</td>
  </tr>
));

export function Events({ events, selected }: { events: HandleEvent[]; selected: string | null }) {
  if (events.length === 0) {
    return <Empty>No events yet. Allocate, import or map a tensor in another cell.</Empty>;
  }
  const sided = events.some(onDevice);
  const middle = sided ? ["host", "device"] : ["event", "tensor"];
  const headings = ["#", "after", ...middle, "size", "address", "back end", "detail"];
  const rows = events.map((event, index) => {
    const before = events[index - 1];
    const gap = before ? (event.time_ns - before.time_ns) / 1e9 : null;
    return (
      <Row
        key={event.sequence}
        {...event}
        gap={gap}
        sided={sided}
        chosen={event.tensor === selected}
      />
    );
  });
  return (
    <div className="al-events">
      <table aria-label="Handle events">
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading} className="al-heading">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{rows.reverse()}</tbody>
      </table>
    </div>
  );
}
