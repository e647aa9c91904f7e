// A small picture of a plane that is too large for the grid. Point at it to go there.
import type { PointerEvent } from "react";
import { useSize } from "../shared/hooks";
import { clamp } from "../shared/instrument";
import {
  Canvas,
  type Painter,
  type Picture,
  pointOf,
  type Rectangle,
  Surface,
  scrubbing,
} from "../shared/surface";
import type { PaneProps } from "./Grid";
import { along, cellIndex } from "./layout";

const THINNEST = 12;

export function PlaneMap(props: PaneProps & { picture: Picture | null }) {
  const { surveyor, frame, navigator, picture } = props;
  const [sizeRef, size] = useSize();
  const [top, bottom] = along(surveyor.tensor.extent, frame.row_axis);
  const [left, right] = along(surveyor.tensor.extent, frame.column_axis);
  const [rows, columns] = [bottom - top, right - left];
  const scale = Math.min(size.width / columns, size.height / rows);
  const [width, height] = [columns, rows].map((count) =>
    Math.max(THINNEST, Math.floor(count * scale)),
  ) as [number, number];
  const row = (frame.index[frame.row_axis ?? -1] ?? 0) - top;
  const column = (frame.index[frame.column_axis ?? -1] ?? 0) - left;

  function paint(painter: Painter) {
    const whole: Rectangle = [0, 0, width, height];
    if (picture) painter.picture(picture, whole);
    painter.outline(whole, painter.theme["line-strong"]);
    const across = Math.max(6, Math.round((frame.columns / columns) * width));
    const down = Math.max(6, Math.round((frame.rows / rows) * height));
    const x = Math.round(Math.min((column / columns) * width, width - across));
    const y = Math.round(Math.min((row / rows) * height, height - down));
    painter.outline([x - 1, y - 1, across + 2, down + 2], painter.theme.surface, 4);
    painter.outline([x, y, across, down], painter.theme.accent, 2);
  }

  function seek(event: PointerEvent) {
    const [x, y] = pointOf(event);
    const down = Math.round(clamp(y / height, 0, 1) * rows - frame.rows / 2) - row;
    const across = Math.round(clamp(x / width, 0, 1) * columns - frame.columns / 2) - column;
    navigator.jump(cellIndex(frame, down, across));
  }

  return (
    <Surface ref={sizeRef} className="al-bytes-map" label="Place in the plane" {...scrubbing(seek)}>
      <Canvas size={size} paint={paint} />
    </Surface>
  );
}
