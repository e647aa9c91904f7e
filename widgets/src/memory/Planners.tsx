// The same blocks as each planner lays them out, all on one scale.

import { type PointerEvent, useCallback } from "react";
import { Empty } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { useSize } from "../shared/hooks";
import { Figure, plural, Readout } from "../shared/instrument";
import { Canvas, type Painter, pointOf, type Rectangle, Surface } from "../shared/surface";
import type { Scene } from "./ArenaChart";
import { spanOf } from "./arena";
import { contains } from "./frame";
import type { Arena, Packing, Rivals } from "./messages";

/** Past this many peaks, one wasteful layout would flatten all the others. */
const TALLEST = 3;

function excess({ peak }: Arena, { bytes, optimal }: Packing): string {
  if (optimal) return "optimal";
  const ratio = bytes / peak;
  return ratio >= 2 ? `${ratio.toFixed(1)} × peak` : `peak + ${(100 * (ratio - 1)).toFixed(1)}%`;
}

function Miniature({ scene, packing, top }: { scene: Scene; packing: Packing; top: number }) {
  const { arena, selected, onSelect } = scene;
  const [sizeRef, size] = useSize();
  const storage = arena.steps && arena.occupants.find(({ name }) => name === selected)?.storage;
  const chosen = arena.names.indexOf(storage ?? selected ?? "");
  const boxes = useCallback(() => {
    const [first, last] = spanOf(arena);
    const x = (step: number) => Math.round(((step - first) / (last - first)) * size.width);
    const y = (address: number) => Math.round((1 - address / top) * (size.height - 1)) + 1;
    const trim = (length: number) => (length > 3 ? length - 1 : Math.max(1, length));
    return arena.blocks.map(([start, end, bytes], index): Rectangle => {
      const [low, high] = [0, bytes].map((at) => y((packing.offsets[index] ?? 0) + at));
      return [x(start), high ?? 0, trim(x(end) - x(start)), trim((low ?? 0) - (high ?? 0))];
    });
  }, [arena, packing, top, size]);

  const paint = useCallback(
    (painter: Painter) => {
      const { theme } = painter;
      const level = (bytes: number) => Math.round((1 - bytes / top) * (size.height - 1));
      painter.fill(
        [0, level(packing.bytes), size.width, (size.height * packing.bytes) / top + 1],
        theme.sunken,
      );
      boxes().forEach((box, index) => {
        painter.fill(box, arena.colours[index] ?? "", chosen < 0 || index === chosen ? 1 : 0.55);
        if (index === chosen) painter.outline(box, theme.text, 2);
      });
      const y = level(arena.peak) + 0.5;
      const peak = [0, size.width].map((x): [number, number] => [x, y]);
      painter.line(peak, theme.error, 1, [4, 3]);
      if (packing.bytes <= top) return;
      painter.fill([0, 0, size.width, 16], theme.surface, 0.85);
      painter.text("↑ cut off here", size.width / 2, 8, { align: "center" });
    },
    [arena, packing, top, size, boxes, chosen],
  );

  function choose(event: PointerEvent) {
    const index = boxes().findLastIndex((box) => contains(box, ...pointOf(event)));
    onSelect(arena.names[index] ?? null);
  }

  return (
    <Surface ref={sizeRef} label={`Layout by ${packing.planner}`} onPointerDown={choose}>
      <Canvas size={size} paint={paint} />
    </Surface>
  );
}

export function Planners({ scene, rivals }: { scene: Scene; rivals: Rivals | null }) {
  const { arena } = scene;
  if (!arena.bytes) return <Empty>The arena is empty, so there is nothing to plan.</Empty>;
  if (!rivals) return <Empty>Planning…</Empty>;
  const layouts = [arena, ...rivals.layouts];
  const sizes = layouts
    .map((layout) => ("bytes" in layout ? layout.bytes : 0))
    .sort((a, b) => b - a);
  const top = Math.min(sizes[0] ?? 1, Math.max(sizes[1] ?? 1, TALLEST * arena.peak));
  return (
    <>
      <div className="al-planners">
        {layouts.map((layout, index) => (
          <section key={`${layout.planner}${String(index)}`} aria-label={layout.planner}>
            <header>
              <div className="al-ellipsis">
                {index === 0 && <span className="al-badge">in use</span>} {layout.planner}
              </div>
              {"bytes" in layout && (
                <>
                  <b>{formatBytes(layout.bytes)}</b>
                  <div className="al-muted al-ellipsis">{excess(arena, layout)}</div>
                </>
              )}
            </header>
            {"error" in layout ? (
              <p className="al-warning">{layout.error}</p>
            ) : (
              <Miniature scene={scene} packing={layout} top={top} />
            )}
          </section>
        ))}
      </div>
      <Readout>
        <Figure label={`${plural(arena.blocks.length, "block")}, aligned to`}>
          {rivals.alignment} B
        </Figure>
        <Figure label="alive at the peak (dashed)">{formatBytes(arena.peak)}</Figure>
        <span className="al-muted">Steps run across and addresses up, on one scale.</span>
      </Readout>
    </>
  );
}
