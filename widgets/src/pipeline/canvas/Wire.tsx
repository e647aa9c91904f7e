import { BaseEdge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { formatBytes } from "../../shared/format";
import type { Point, Transfer } from "../messages";
import { explainTransfer } from "../placement";
import { LABEL_LEADING, type WireEdge } from "./wires";

const CORNER = 8;

function rounded(points: Point[]): string {
  const toward = (from: Point, to: Point) => {
    const share = Math.min(0.5, CORNER / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  const parts = points.map((at, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${at.x} ${at.y}`;
    return `L${toward(at, before)}Q${at.x} ${at.y} ${toward(at, after)}`;
  });
  return parts.join("");
}

/** How the tensor gets to another back end. Pointing at it says why. */
function Crossing({ transfer, x, y }: { transfer: Transfer } & Point) {
  return (
    <g className="al-transfer" data-strategy={transfer.strategy} transform={`translate(${x} ${y})`}>
      <title>{explainTransfer(transfer)}</title>
      <rect x={-30} y={-15} width={60} height={30} rx={5} />
      <text y={-3}>{transfer.strategy}</text>
      <text y={10}>{formatBytes(transfer.bytes)}</text>
    </g>
  );
}

/** What an update gives comes round to its state. */
function Loop({ points, colour }: { points: Point[]; colour: string }) {
  const [, , right, left, end] = points;
  if (!right || !left || !end) return null;
  return (
    <g className="al-loop" style={{ color: colour }}>
      <title>The state holds this value in the next run</title>
      <path d={rounded(points)} />
      <polygon points={`${end.x},${end.y} ${end.x - 4},${end.y + 8} ${end.x + 4},${end.y + 8}`} />
      <text className="al-wire-label" x={(right.x + left.x) / 2} y={right.y + 11}>
        next run
      </text>
    </g>
  );
}

/** A tensor on its way to a port, in its own colour, with its shape and type. */
export function Wire(props: EdgeProps<WireEdge>) {
  const { sourceX, sourceY, targetX, targetY, data } = props;
  if (!data) return null;
  const { value, detour, label, loop, transfer } = data;
  let [path, x, y] = getBezierPath(props);
  if (detour) {
    // Along the gaps between columns, and the gap above the target's row, where no node stands.
    const [out, into] = [sourceX + 6 + detour.lane, targetX - 6 - detour.lane];
    [x, y] = [into < out ? Math.min(out, into + 183) : Math.max(out, into - 249), detour.y];
    path = rounded([
      { x: sourceX, y: sourceY },
      { x: out, y: sourceY },
      { x: out, y },
      { x: into, y },
      { x: into, y: targetY },
      { x: targetX, y: targetY },
    ]);
  }
  return (
    <>
      <g>
        <title>{`${value.name} ${value.shape ?? ""} ${value.dtype ?? ""}`}</title>
        <BaseEdge path={path} style={{ stroke: value.colour }} />
      </g>
      {label?.lines.map((line, index) => (
        <text key={line} className="al-wire-label" x={label.x} y={label.y + LABEL_LEADING * index}>
          {line}
        </text>
      ))}
      {loop && <Loop points={loop} colour={value.colour} />}
      {transfer && <Crossing transfer={transfer} x={x} y={detour ? y : y + 33} />}
    </>
  );
}
