import { BaseEdge, type Edge, type EdgeProps, getBezierPath } from "@xyflow/react";
import type { Point, Value } from "./types";

export type WireEdge = Edge<
  {
    value: Value;
    node: string;
    port: number;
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

/** A tensor on its way to a port, in its own colour, with its shape and type. */
export function Wire(props: EdgeProps<WireEdge>) {
  const { sourceX, sourceY, targetX, targetY, data } = props;
  if (!data) return null;
  const { value, rise } = data;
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
      </>
    );
  }
  // Along the gaps between columns, and the gap above the target's row, where no node stands.
  const laneOf = (port: number) => 6 * Math.min(port, 2) + (targetX < sourceX ? 0 : 3);
  const lane = laneOf(data.port);
  const [out, into, y] = [sourceX + 6 + lane, targetX - 6 - lane, targetY - rise - lane];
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
    </>
  );
}
