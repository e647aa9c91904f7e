// The core's latest handle events, newest first.
import { memo } from "react";
import { Empty, Swatch } from "../shared/controls";
import { formatBytes, formatSeconds } from "../shared/format";
import { formatAddress, formatCount } from "../shared/instrument";

export interface HandleEvent {
  sequence: number;
  time_ns: number;
  kind: string;
  tensor: string;
  colour: string;
  address: number;
  nbytes: number;
  backend: string;
  detail: string;
}

const HEADINGS = ["#", "after", "event", "tensor", "size", "address", "back end", "detail"];

interface RowProps extends HandleEvent {
  /** Seconds since the event before. */
  gap: number | null;
  chosen: boolean;
}

const Row = memo((event: RowProps) => (
  <tr aria-selected={event.chosen}>
    <td className="al-muted">{formatCount(event.sequence)}</td>
    <td className="al-muted">{event.gap === null ? "" : formatSeconds(event.gap)}</td>
    <td>
      <span className="al-badge" data-state={event.kind}>
        {event.kind}
      </span>
    </td>
    <td>
      <Swatch colour={event.colour} /> {event.tensor}
    </td>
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
  const rows = events.map((event, index) => {
    const before = events[index - 1];
    const gap = before ? (event.time_ns - before.time_ns) / 1e9 : null;
    return <Row key={event.sequence} {...event} gap={gap} chosen={event.tensor === selected} />;
  });
  return (
    <div className="al-events">
      <table aria-label="Handle events">
        <thead>
          <tr>
            {HEADINGS.map((heading) => (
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
