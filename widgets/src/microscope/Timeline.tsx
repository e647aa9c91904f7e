import { useCallback, useState } from "react";
import { bytesOf } from "../shared/connection";
import { formatBytes } from "../shared/format";
import { useSize } from "../shared/hooks";
import { clamp, formatCount } from "../shared/instrument";
import { Canvas, type Painter, pointOf, Surface, scrubbing } from "../shared/surface";
import type { Timeline as Shown, Track } from "./messages";

type Rgb = [number, number, number];
export const READ: Rgb = [43, 131, 214];
export const WRITE: Rgb = [230, 159, 0];
export const MISS: Rgb = [214, 64, 110];
const BOTH: Rgb = [0, 158, 115];
const [LEFT, GAP, MISSES_HEIGHT, AXIS_HEIGHT, THINNEST] = [112, 5, 30, 18, 11];

export const cssOf = (colour: Rgb) => `rgb(${colour.join(" ")})`;
export const LEGEND = { read: READ, write: WRITE, both: BOTH };

function pixelsOf(track: Track): DataView {
  const marks = new Uint8Array(bytesOf(track.marks));
  const pixels = new Uint8Array(4 * marks.length);
  marks.forEach((mark, n) => {
    if (mark) pixels.set([...([READ, WRITE, BOTH][mark - 1] ?? BOTH), 255], 4 * n);
  });
  return new DataView(pixels.buffer);
}

interface Props {
  timeline: Shown;
  cursor?: number;
  onSeek?: (index: number) => void;
}

/** Address against time. In each tensor's track, the addresses rise downwards, as its rows do. */
export function Timeline({ timeline, cursor, onSeek }: Props) {
  const [ref, size] = useSize();
  const [pointed, setPointed] = useState<number | null>(null);
  const { first, end, columns, tracks, misses } = timeline;
  const width = size.width - LEFT;
  const heights = tracks.map((track) => Math.max(THINNEST, track.height));
  const bottom = heights.reduce((sum, height) => sum + height + GAP, MISSES_HEIGHT);
  const paint = useCallback(
    (painter: Painter) => {
      const { theme } = painter;
      let top = 0;
      for (const track of tracks) {
        const height = Math.max(THINNEST, track.height);
        painter.fill([LEFT, top, width, height], theme.sunken);
        painter.picture({ pixels: pixelsOf(track), columns }, [LEFT, top, width, height]);
        painter.fill([0, top + 1, 9, 9], track.colour);
        const isTall = height > 2 * THINNEST;
        const style = { colour: isTall ? theme.text : theme.muted, bold: isTall, width: LEFT - 20 };
        painter.text(track.name, 14, top + 5, style);
        if (isTall && track.high) {
          painter.text(`from ${formatBytes(track.low)}`, 14, top + 19);
          painter.text(`to ${formatBytes(track.high)} ↓`, 14, top + 32);
        }
        top += height + GAP;
      }
      const most = Math.max(1, ...misses);
      painter.text("L1 misses", 14, top + 5, { colour: theme.text, bold: true });
      painter.text(`up to ${formatCount(most)} a bar`, 14, top + 19);
      misses.forEach((count, column) => {
        const height = (count / most) * (MISSES_HEIGHT - 2);
        const x = LEFT + (column * width) / columns;
        painter.fill([x, bottom - height, width / columns + 0.3, height], cssOf(MISS));
      });
      painter.fill([LEFT, bottom, width, 1], theme["line-strong"]);
      painter.text(formatCount(first), LEFT, bottom + 10);
      painter.text("instructions →", LEFT + width / 2, bottom + 10, { align: "center" });
      painter.text(formatCount(end), size.width, bottom + 10, { align: "right" });
    },
    [tracks, misses, columns, first, end, width, bottom, size],
  );
  const indexAt = (x: number) =>
    Math.floor(clamp(first + ((x - LEFT) / width) * (end - first), first, end - 1));
  const line = (index: number) => ({
    left: LEFT + ((index + 0.5 - first) / (end - first)) * width,
    height: bottom,
  });
  return (
    <Surface
      label="Address against time"
      className="al-scope-timeline"
      title={pointed === null ? undefined : `instruction ${formatCount(pointed)}`}
      ref={ref}
      style={{ height: bottom + AXIS_HEIGHT, cursor: onSeek && "crosshair" }}
      onMouseMove={(event) => setPointed(indexAt(pointOf(event)[0]))}
      {...(onSeek && scrubbing((event) => onSeek(indexAt(pointOf(event)[0]))))}
    >
      <Canvas size={size} paint={paint} />
      {cursor !== undefined && width > 0 && <i style={line(cursor)} />}
    </Surface>
  );
}
