import { BaseEdge, type Edge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { formatBytes } from "../shared/format";
import { explainTransfer, type Transfer } from "./placement";
import type { Point, Value } from "./types";

export type WireEdge = Edge<
  {
    value: Value;
    node: string;
    port: number;
    transfer: Transfer | undefined;
    /** How far above its port the wire runs, if it must go around nodes. */
    rise: number | null;
    /** The ports of the same node whose wires go around, side by side. */
    around: number[];
  },
  "wire"
>;

const CORNER = 8;
const LABEL_WIDTH = 132;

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

/** A tensor on its way to a port, in its own colour, with its shape and type. */
export function Wire(props: EdgeProps<WireEdge>) {
  const { sourceX, sourceY, targetX, targetY, data } = props;
  if (!data) return null;
  const { value, rise, transfer } = data;
  const style = { stroke: value.colour };
  if (rise === null) {
    const [path, x, y] = getBezierPath(props);
    return (
      <>
        <BaseEdge path={path} style={style} />
        <text className="al-wire-label" x={x} y={y - 5}>
          {value.shape}
        </text>
        <text className="al-wire-label" x={x} y={y + 12}>
          {value.dtype}
        </text>
        {transfer && <Crossing transfer={transfer} x={x} y={y + 33} />}
      </>
    );
  }
  // Along the gaps between columns, and the gap above the target's row, where no node stands.
  const laneOf = (port: number) => 6 * Math.min(port, 2) + (targetX < sourceX ? 0 : 3);
  const lane = laneOf(data.port);
  const [out, into, y] = [sourceX + 6 + lane, targetX - 6 - lane, targetY - rise - lane];
  const gap = into < out ? Math.min(out, into + 183) : Math.max(out, into - 249);
  const path = rounded([
    { x: sourceX, y: sourceY },
    { x: out, y: sourceY },
    { x: out, y },
    { x: into, y },
    { x: into, y: targetY },
    { x: targetX, y: targetY },
  ]);
  // The labels stand in a row above the outermost wire, as far as the wire reaches.
  const rank = data.around.indexOf(data.port);
  const along = 70 + LABEL_WIDTH * rank;
  const above = targetY - rise - laneOf(Math.max(...data.around)) - 3;
  return (
    <>
      <BaseEdge path={path} style={style} />
      {(rank === 0 || along < Math.abs(out - into)) && (
        <text className="al-wire-label" x={into + (into < out ? along : -along)} y={above}>
          {value.shape} {value.dtype}
        </text>
      )}
      {transfer && <Crossing transfer={transfer} x={gap} y={y} />}
    </>
  );
}
