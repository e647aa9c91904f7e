import { useReactFlow, useViewportStore } from "@xyflow/react";
import { type PointerEvent, useMemo } from "react";
import type { Size } from "../../shared/hooks";
import { boundsOf, NODE } from "./layout";
import type { Card } from "./NodeCard";

const LARGEST: Size = { width: 72, height: 190 };

interface Props {
  cards: Card[];
  /** The nodes to pick out: the selected one, or those that a search found. */
  marked: Set<string>;
  canvas: Size;
}

/** All nodes, with a frame around those in sight. Click or drag to go elsewhere. */
export function Minimap({ cards, marked, canvas }: Props) {
  const flow = useReactFlow();
  const [x, y, zoom] = useViewportStore((state) => state.transform);
  const all = boundsOf(cards.map((card) => card.position));
  // A very long model is squeezed, so that its map does not become a line.
  const scale = Math.min(LARGEST.width / all.width, LARGEST.height / all.height);
  const size = { width: Math.max(48, all.width * scale), height: all.height * scale };
  const nodes = useMemo(
    () =>
      cards.map(({ id, position, data: { node, colour } }) => (
        <rect
          key={id}
          {...position}
          {...NODE}
          data-marked={marked.has(node.name)}
          fill={node.fault && !node.waiting ? "var(--al-error)" : colour}
        />
      )),
    [cards, marked],
  );

  function go(event: PointerEvent) {
    if (!event.buttons) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const box = event.currentTarget.getBoundingClientRect();
    const across = all.x + (all.width * (event.clientX - box.left)) / box.width;
    const down = all.y + (all.height * (event.clientY - box.top)) / box.height;
    const fits = all.width * zoom <= canvas.width;
    const left = fits ? x : canvas.width / 2 - across * zoom;
    flow.setViewport({ x: left, y: canvas.height / 2 - down * zoom, zoom });
  }

  return (
    <svg
      className="al-minimap"
      role="img"
      aria-label="Map of the pipeline"
      {...size}
      viewBox={`${all.x} ${all.y} ${all.width} ${all.height}`}
      preserveAspectRatio="none"
      onPointerDown={go}
      onPointerMove={go}
    >
      {nodes}
      <rect
        className="al-in-sight"
        x={-x / zoom}
        y={-y / zoom}
        width={canvas.width / zoom}
        height={canvas.height / zoom}
      />
    </svg>
  );
}
