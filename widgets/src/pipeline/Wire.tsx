import { BaseEdge, type Edge, type EdgeProps, getBezierPath } from "@xyflow/react";
import type { Point, Value } from "./types";

export type WireEdge = Edge<
  {
    value: Value;
    node: string;
    port: number;
    /** How far above its port the wire runs, if it must go around nodes. */
    rise: number | null;
  },
  "wire"
>;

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
  const lane = 6 * Math.min(data.port, 2) + (targetX < sourceX ? 0 : 3);
  const [out, into, y] = [sourceX + 6 + lane, targetX - 6 - lane, targetY - rise - lane];
  const path = rounded([
    { x: sourceX, y: sourceY },
    { x: out, y: sourceY },
    { x: out, y },
    { x: into, y },
    { x: into, y: targetY },
    { x: targetX, y: targetY },
  ]);
  return (
    <>
      <BaseEdge path={path} style={style} />
      <text className="al-wire-label" x={into + (into < out ? 70 : -70)} y={y - 3}>
        {value.shape} {value.dtype}
      </text>
    </>
  );
}
