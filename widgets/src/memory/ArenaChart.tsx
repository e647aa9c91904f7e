import { type PointerEvent, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { useSize } from "../shared/hooks";
import { clamp } from "../shared/instrument";
import { Canvas, type Painter, type Picture, pointOf, Surface } from "../shared/surface";
import { spanOf } from "./arena";
import { paintBudget, roomOf } from "./budget";
import { Frame, type Zoom } from "./frame";
import type { Arena, Occupant, Verdict } from "./messages";
import { paintAxes, paintMarks, paintOccupants, paintStrip } from "./paint";

/** What the chart and the list beside it both need. */
export interface Scene {
  arena: Arena;
  position: number;
  verdict: Verdict | null;
  selected: string | null;
  hovered: Occupant | undefined;
  onHover: (occupant: Occupant | undefined) => void;
  onSelect: (name: string | null) => void;
  onSeek: (position: number) => void;
}

export function ArenaChart(props: Scene & { picture: Picture | null }) {
  const { arena, position, picture, verdict, selected, hovered, onHover, onSelect, onSeek } = props;
  const [sizeRef, size] = useSize();
  const [view, setView] = useState<{ arena: Arena; zoom: Zoom | null } | null>(null);
  const zoom = view?.arena === arena ? view.zoom : null;
  const room = roomOf(arena, verdict);
  const frame = useMemo(() => new Frame(arena, size, zoom, room), [arena, size, zoom, room]);
  const drag = useRef<{ x: number; moved: boolean } | null>(null);
  const holder = useRef<HTMLDivElement>(null);

  // With Ctrl only, as a pinch also sends it, so that the wheel still scrolls the notebook.
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const listener = (event: WheelEvent) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { clientX, clientY, deltaY } = event;
      const point = pointOf({ currentTarget: element, clientX, clientY });
      setView({ arena: frame.arena, zoom: frame.zoomed(2 ** (-deltaY / 200), ...point) });
    };
    element.addEventListener("wheel", listener, { passive: false });
    return () => element.removeEventListener("wheel", listener);
  }, [frame]);

  const seekTo = (x: number) => onSeek(clamp(Math.ceil(frame.stepAt(x)), ...spanOf(arena)));

  function onPointerMove(event: PointerEvent) {
    const [x, y] = pointOf(event);
    const held = drag.current;
    if (held && (held.moved || Math.abs(x - held.x) > 3)) {
      held.moved = true;
      onHover(undefined);
      seekTo(x);
    } else onHover(frame.occupantAt(x, y, position));
  }

  function onPointerUp(event: PointerEvent) {
    if (!drag.current || drag.current.moved) return;
    const [x, y] = pointOf(event);
    const occupant = frame.occupantAt(x, y, position);
    if (occupant) onSelect(occupant.name);
    else if (x < frame.strip[0]) seekTo(x);
  }

  const axes = useCallback((painter: Painter) => paintAxes(painter, frame), [frame]);
  const moment = useCallback(
    (painter: Painter) => {
      paintOccupants(painter, frame, position);
      paintStrip(painter, frame, position, picture);
    },
    [frame, position, picture],
  );
  const marks = useCallback(
    (painter: Painter) => {
      if (verdict) paintBudget(painter, frame, verdict);
      paintMarks(painter, frame, selected, hovered);
    },
    [frame, verdict, selected, hovered],
  );
  return (
    <div className="al-memory-chart" ref={holder}>
      <Surface
        ref={sizeRef}
        label="Arena by step and address"
        tabIndex={0}
        data-plot={frame.plot}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          drag.current = { x: pointOf(event)[0], moved: false };
        }}
        onPointerMove={onPointerMove}
        onPointerUp={onPointerUp}
        onLostPointerCapture={() => {
          drag.current = null;
        }}
        onPointerLeave={() => onHover(undefined)}
        onDoubleClick={() => setView(null)}
      >
        <Canvas size={size} paint={axes} />
        <Canvas size={size} paint={moment} />
        <Canvas size={size} paint={marks} />
      </Surface>
    </div>
  );
}
