import {
  BaseEdge,
  type Edge,
  type EdgeProps,
  getBezierPath,
  getSmoothStepPath,
} from "@xyflow/react";
import type { Value } from "./types";

export type WireEdge = Edge<{ value: Value; node: string; port: number }, "wire">;

/** A tensor on its way to a port, in its own colour, with its shape and type. */
export function Wire(props: EdgeProps<WireEdge>) {
  const { value } = props.data ?? {};
  const backwards = props.targetX < props.sourceX - 40;
  const lane = 7 * Math.min(props.data?.port ?? 0, 2); // wires into one node keep apart
  const [path, x, y] = backwards
    ? getSmoothStepPath({ ...props, borderRadius: 10, offset: 10 + lane })
    : getBezierPath(props);
  return (
    <>
      <BaseEdge path={path} style={{ stroke: value?.colour }} />
      <text className="al-wire-label" x={x} y={y - 5}>
        {value?.shape}
      </text>
      <text className="al-wire-label" x={x} y={y + 12}>
        {value?.dtype}
      </text>
    </>
  );
}
