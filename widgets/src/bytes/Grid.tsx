// One plane of the tensor, with its padding and whatever of its parent surrounds it.

import { type KeyboardEvent, type PointerEvent, useCallback, useEffect, useRef } from "react";
import { useSize } from "../shared/hooks";
import { clamp } from "../shared/instrument";
import { Canvas, type Painter, pointOf, type Rectangle, Surface } from "../shared/surface";
import { along, type Bounds, cellIndex, cellOf, type Spot, type Surveyor } from "./layout";
import type { Frame } from "./messages";
import type { Navigator } from "./navigator";
import { CHARACTER, differs, paintCell, paintChanged, ROW } from "./paint";
import { cellCharacters, formatToFit, hexElement, levelOf, quantizationAt, read } from "./values";
import { useWheel } from "./wheel";

export const GRID_TOP = 18;
const LEFT = 44;

export interface PaneProps {
  surveyor: Surveyor;
  frame: Frame;
  /** The same window before the last write. */
  before: Frame | null;
  spot: Spot | null;
  navigator: Navigator;
  onHover: (spot: Spot | null) => void;
  onPin: (spot: Spot | null) => void;
}

function cellWidth({ tensor }: Surveyor, frame: Frame): number {
  return Math.ceil(cellCharacters(tensor, frame.notation) * CHARACTER) + 9;
}

function cellBox(width: number, row: number, column: number): Rectangle {
  return [LEFT + column * width, GRID_TOP + row * ROW, width - 1, ROW - 1];
}

function readCells(surveyor: Surveyor, frame: Frame) {
  const { tensor } = surveyor;
  return Array.from({ length: frame.rows * frame.columns }, (_, number) => {
    const [row, column] = [Math.floor(number / frame.columns), number % frame.columns];
    const index = cellIndex(frame, row, column);
    const at = number * tensor.itemsize;
    let value = frame.cells ? read(tensor, frame.cells, at) : Number.NaN;
    const affine = frame.notation === "real" && quantizationAt(tensor, index);
    if (affine) value = affine.scale * (Number(value) - affine.zeroPoint);
    return { row, column, at, value, spot: surveyor.atIndex(index) };
  });
}

function paintGrid(painter: Painter, surveyor: Surveyor, frame: Frame, before: Frame | null) {
  const { tensor } = surveyor;
  const width = cellWidth(surveyor, frame);
  const characters = cellCharacters(tensor, frame.notation);
  const cells = readCells(surveyor, frame);
  const values = cells
    .filter(({ spot }) => spot.role === "element")
    .map(({ value }) => levelOf(value))
    .filter(Number.isFinite);
  const low = Math.min(...values);
  const range = Math.max(...values) - low;
  for (const { row, column, at, value, spot } of cells) {
    const box = cellBox(width, row, column);
    const level = clamp((levelOf(value) - low) / range, 0, 1) || 0;
    const colour = paintCell(painter, box, spot, tensor.colour, level);
    if (!frame.cells) continue;
    const text =
      frame.notation === "hex"
        ? hexElement(frame.cells, at, tensor.itemsize)
        : formatToFit(value, characters);
    painter.text(text, box[0] + box[2] - 4, box[1] + ROW / 2, {
      colour,
      align: "right",
      font: "mono",
    });
    if (differs(frame.cells, before?.cells ?? null, at, tensor.itemsize))
      paintChanged(painter, box);
  }
  paintIndices(painter, surveyor, frame);
  const whole = tensor.shape.map((length): Bounds => [0, length]);
  paintBounds(painter, width, frame, tensor.valid, tensor.colour, [3, 2]);
  paintBounds(painter, width, frame, whole, tensor.colour, []);
}

function paintIndices(painter: Painter, surveyor: Surveyor, frame: Frame) {
  const width = cellWidth(surveyor, frame);
  const style = { align: "right", font: "mono" } as const;
  const [top, left] = [frame.row_axis, frame.column_axis].map((axis) => frame.index[axis ?? -1]);
  if (top !== undefined) {
    for (let row = 0; row < frame.rows; row++) {
      painter.text(formatToFit(top + row, 6), LEFT - 6, GRID_TOP + (row + 0.5) * ROW, style);
    }
  }
  if (left !== undefined) {
    const every = Math.ceil(((String(left + frame.columns).length + 1) * CHARACTER) / width);
    for (let column = 0; column < frame.columns; column++) {
      if ((left + column) % every) continue;
      painter.text(String(left + column), LEFT + (column + 1) * width - 5, GRID_TOP / 2 + 1, style);
    }
  }
}

/** Draws those edges of a region that are in view. */
function paintBounds(
  painter: Painter,
  width: number,
  frame: Frame,
  bounds: Bounds[],
  colour: string,
  dash: number[],
) {
  const [[top, bottom], [left, right]] = [frame.row_axis, frame.column_axis].map((axis) =>
    along(bounds, axis).map((edge) => clamp(edge - (frame.index[axis ?? -1] ?? 0), -1, 1000)),
  ) as [Bounds, Bounds];
  if (top >= bottom || left >= right) return;
  const [x, y] = cellBox(width, top, left);
  painter.clipped([LEFT - 1, GRID_TOP - 1, frame.columns * width + 1, frame.rows * ROW + 1], () =>
    painter.outline(
      [x - 1, y - 1, (right - left) * width + 1, (bottom - top) * ROW + 1],
      colour,
      1,
      dash,
    ),
  );
}

export function Grid({ surveyor, frame, before, spot, navigator, onHover, onPin }: PaneProps) {
  const [sizeRef, size] = useSize();
  const width = cellWidth(surveyor, frame);
  const rows = Math.floor((size.height - GRID_TOP) / ROW);
  const columns = Math.floor((size.width - LEFT - 4) / width);
  useEffect(() => {
    if (rows > 0 && columns > 0) navigator.ask({ rows, columns });
  }, [navigator, rows, columns]);

  const drag = useRef<{ x: number; y: number; from: Frame; moved: boolean } | null>(null);
  const wheelRef = useWheel((across, down) => navigator.pan(navigator.window, down, across));

  function spotUnder(event: PointerEvent): Spot | null {
    const [x, y] = pointOf(event);
    const [row, column] = [Math.floor((y - GRID_TOP) / ROW), Math.floor((x - LEFT) / width)];
    const inside = row >= 0 && row < frame.rows && column >= 0 && column < frame.columns;
    return inside ? surveyor.atIndex(cellIndex(frame, row, column)) : null;
  }

  function onPointerMove(event: PointerEvent) {
    const held = drag.current;
    const down = held ? Math.round((held.y - event.clientY) / ROW) : 0;
    const across = held ? Math.round((held.x - event.clientX) / width) : 0;
    if (held && (down || across || held.moved)) {
      held.moved = true;
      onHover(null);
      navigator.pan(held.from, down, across);
    } else onHover(spotUnder(event));
  }

  function onKeyDown(event: KeyboardEvent) {
    const moves: Record<string, [number, number]> = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-frame.rows, 0],
      PageDown: [frame.rows, 0],
      Home: [event.ctrlKey ? -Infinity : 0, -Infinity],
      End: [event.ctrlKey ? Infinity : 0, Infinity],
    };
    const move = moves[event.key];
    if (event.key === "Escape") onPin(null);
    if (!move) return;
    event.preventDefault();
    const from = spot?.index;
    const wanted = from ? cellIndex({ ...frame, index: from }, ...move) : frame.index;
    const index = surveyor.tensor.extent.map(([start, stop], axis) =>
      clamp(wanted[axis] ?? 0, start, stop - 1),
    );
    onPin(surveyor.atIndex(index));
  }

  const paint = useCallback(
    (painter: Painter) => paintGrid(painter, surveyor, frame, before),
    [surveyor, frame, before],
  );
  const cell = spot?.index && cellOf(frame, spot.index);
  return (
    <div className="al-bytes-grid" ref={wheelRef}>
      <Surface
        ref={sizeRef}
        label="Elements"
        data-cell={[LEFT, GRID_TOP, width, ROW]}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          drag.current = { x: event.clientX, y: event.clientY, from: frame, moved: false };
        }}
        // Copies of a view share one window, which fits the copy that is in use.
        onPointerEnter={() => rows > 0 && columns > 0 && navigator.ask({ rows, columns })}
        onPointerMove={onPointerMove}
        onPointerUp={(event) => drag.current?.moved || onPin(spotUnder(event))}
        onLostPointerCapture={() => {
          drag.current = null;
        }}
        onPointerLeave={() => onHover(null)}
        onKeyDown={onKeyDown}
      >
        <Canvas size={size} paint={paint} />
        {cell && <Marker box={cellBox(width, ...cell)} />}
      </Surface>
    </div>
  );
}

/** The ring round the cell or bytes in question. Moving it paints no canvas. */
export function Marker({ box: [left, top, width, height] }: { box: Rectangle }) {
  return <div className="al-marker" style={{ left, top, width, height }} />;
}
