// The flat buffer: a ruler over all of it, and some of its lines in hexadecimal.

import { type KeyboardEvent, type PointerEvent, useCallback, useEffect } from "react";
import { useSize } from "../shared/hooks";
import { clamp, formatAddress, formatCount } from "../shared/instrument";
import {
  Canvas,
  type Painter,
  pointOf,
  type Rectangle,
  Surface,
  scrubbing,
} from "../shared/surface";
import { Marker, type PaneProps } from "./Grid";
import { CACHE_LINE, offsetOf, type Spot, type Surveyor } from "./layout";
import type { Frame, Placed, ShownTensor } from "./messages";
import { differs, paintCell, paintChanged, ROW } from "./paint";
import { hexByte } from "./values";
import { useWheel } from "./wheel";

const LEFT = 104;
const NARROWEST_BYTE = 15;
const WIDEST_BYTE = 22;

/** Bytes in a line: a cache line, or the largest part of one that fits. */
export function lineFor(width: number): number {
  const fits = Math.max(1, (width - LEFT - 6) / NARROWEST_BYTE);
  return clamp(2 ** Math.floor(Math.log2(fits)), 8, CACHE_LINE);
}

function byteWidth(width: number, frame: Frame): number {
  return clamp(Math.floor((width - LEFT - 6) / frame.line), NARROWEST_BYTE, WIDEST_BYTE);
}

function byteBox(frame: Frame, width: number, offset: number): Rectangle {
  const place = offset - frame.start;
  const [line, column] = [Math.floor(place / frame.line), place % frame.line];
  return [LEFT + column * width, 1 + line * ROW, width, ROW - 1];
}

function isShown(tensor: ShownTensor, frame: Frame, offset: number): boolean {
  const stop = Math.min(tensor.buffer_bytes, frame.start + frame.lines * frame.line);
  return offset >= Math.max(0, frame.start) && offset < stop;
}

function paintLines(
  painter: Painter,
  surveyor: Surveyor,
  frame: Frame,
  before: Frame | null,
  width: number,
) {
  const { tensor } = surveyor;
  const { theme } = painter;
  const first = Math.max(0, frame.start);
  for (let offset = first; isShown(tensor, frame, offset); offset++) {
    const spot = surveyor.atByte(offset);
    const [x, y, , height] = byteBox(frame, width, offset);
    // The bytes of one element are joined.
    const box: Rectangle = [
      x,
      y,
      offset === spot.offset + spot.size - 1 ? width - 1 : width,
      height,
    ];
    const colour = paintCell(painter, box, spot, tensor.colour);
    if (!frame.buffer) continue;
    const text = hexByte(frame.buffer.getUint8(offset - first));
    painter.text(text, x + (width - 1) / 2, y + ROW / 2, { colour, align: "center", font: "mono" });
    if (differs(frame.buffer, before?.buffer ?? null, offset - first, 1))
      paintChanged(painter, box);
  }
  for (let line = 0; line < frame.lines; line++) {
    const offset = frame.start + line * frame.line;
    const address = (tensor.address ?? 0) + offset;
    const opens = address % CACHE_LINE === 0;
    const label = tensor.address === null ? `+${offset}` : formatAddress(address);
    const colour = opens ? theme.text : theme.muted;
    painter.text(label, LEFT - 9, 1 + (line + 0.5) * ROW, { colour, align: "right", font: "mono" });
    // A bracket for each cache line.
    const closes = (address + frame.line) % CACHE_LINE === 0;
    const [top, bottom] = [line * ROW + (opens ? 2 : 0), (line + 1) * ROW - (closes ? 1 : 0)];
    painter.fill([LEFT - 5, top, 2, bottom - top], theme["line-strong"]);
  }
}

export function BufferLines({
  surveyor,
  frame,
  before,
  spot,
  navigator,
  onHover,
  onPin,
}: PaneProps) {
  const { tensor } = surveyor;
  const [sizeRef, size] = useSize();
  const [line, lines] = [lineFor(size.width), Math.floor((size.height - 1) / ROW)];
  useEffect(() => {
    if (lines > 0) navigator.ask({ line, lines });
  }, [navigator, line, lines]);
  const width = byteWidth(size.width, frame);
  const wheelRef = useWheel((_, down) =>
    navigator.ask({ start: navigator.window.start + down * frame.line }),
  );

  function spotUnder(event: PointerEvent): Spot | null {
    const [x, y] = pointOf(event);
    const column = Math.floor((x - LEFT) / width);
    const offset = frame.start + Math.floor((y - 1) / ROW) * frame.line + column;
    const inside = column >= 0 && column < frame.line && isShown(tensor, frame, offset);
    return inside ? surveyor.atByte(offset) : null;
  }

  function onKeyDown(event: KeyboardEvent) {
    const page = frame.line * frame.lines;
    const move = {
      ArrowLeft: -1,
      ArrowRight: spot?.size ?? 1,
      ArrowUp: -frame.line,
      ArrowDown: frame.line,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (event.key === "Escape") onPin(null);
    if (!move) return;
    event.preventDefault();
    const offset = spot ? spot.offset + move : frame.start;
    onPin(surveyor.atByte(clamp(offset, 0, tensor.buffer_bytes - 1)));
  }

  const paint = useCallback(
    (painter: Painter) => paintLines(painter, surveyor, frame, before, width),
    [surveyor, frame, before, width],
  );
  return (
    <div className="al-bytes-lines" ref={wheelRef}>
      <Surface
        ref={sizeRef}
        label="Buffer"
        data-cell={[LEFT, 1, width, ROW]}
        onPointerEnter={() => lines > 0 && navigator.ask({ line, lines })}
        onPointerMove={(event) => onHover(spotUnder(event))}
        onPointerUp={(event) => onPin(spotUnder(event))}
        onPointerLeave={() => onHover(null)}
        onKeyDown={onKeyDown}
      >
        <Canvas size={size} paint={paint} />
        {spot &&
          markedBoxes(tensor, frame, width, spot).map((box) => <Marker key={box[1]} box={box} />)}
      </Surface>
    </div>
  );
}

/** One box, or two for an element that straddles lines. */
function markedBoxes(tensor: ShownTensor, frame: Frame, width: number, spot: Spot): Rectangle[] {
  const boxes: Rectangle[] = [];
  for (let offset = spot.offset; offset < spot.offset + spot.size; offset++) {
    if (!isShown(tensor, frame, offset)) continue;
    const [x, y, , height] = byteBox(frame, width, offset);
    const last = boxes.at(-1);
    if (last?.[1] === y) last[2] += width;
    else boxes.push([x, y, width - 1, height]);
  }
  return boxes;
}

/** From the lowest byte of any element to just past the highest. */
function span(placed: Placed): [number, number] {
  const corner = (sign: number) =>
    placed.shape.map((length, axis) => ((placed.strides[axis] ?? 0) * sign > 0 ? length - 1 : 0));
  return [offsetOf(placed, corner(-1)), offsetOf(placed, corner(1)) + placed.itemsize];
}

export function BufferRuler({ surveyor: { tensor }, frame, navigator }: PaneProps) {
  const [sizeRef, size] = useSize();
  const visible = frame.lines * frame.line;

  function paint(painter: Painter) {
    const box = ([start, stop]: [number, number], inset: number): Rectangle => {
      const scale = size.width / tensor.buffer_bytes;
      const width = Math.max(3, (Math.min(stop, tensor.buffer_bytes) - start) * scale);
      const x = Math.min(start * scale, size.width - width);
      return [Math.round(x), inset, Math.round(width), size.height - 2 * inset];
    };
    painter.fill(box([0, tensor.buffer_bytes], 4), painter.theme.line);
    for (const placed of [tensor, ...tensor.children])
      painter.fill(box(span(placed), 4), placed.colour);
    painter.outline(box([Math.max(0, frame.start), frame.start + visible], 1), painter.theme.text);
  }

  function seek(event: PointerEvent) {
    const share = clamp(pointOf(event)[0] / size.width, 0, 1);
    navigator.ask({ start: Math.round(share * tensor.buffer_bytes - (visible - frame.line) / 2) });
  }

  return (
    <div className="al-bytes-ruler">
      <span className="al-heading">Buffer</span>
      <Surface ref={sizeRef} label="Place in the buffer" {...scrubbing(seek)}>
        <Canvas size={size} paint={paint} />
      </Surface>
      <span className="al-muted">
        {formatCount(tensor.buffer_bytes)} B
        {tensor.address !== null &&
          `, first element aligned to ${alignment(tensor.address + tensor.first)}`}
      </span>
    </div>
  );
}

/** The largest power of two, up to a page, that divides an address. */
function alignment(address: number): number {
  const low = address % 4096;
  return low ? low & -low : 4096;
}
