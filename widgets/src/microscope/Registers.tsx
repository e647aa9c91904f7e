import { useCallback, useState } from "react";
import { useSize } from "../shared/hooks";
import { Canvas, type Painter, pointOf, Surface } from "../shared/surface";
import type { Register } from "./messages";

const [ROW_HEIGHT, NAME_WIDTH, GAP, DIGIT_WIDTH] = [15, 26, 10, 6.1];

/** All the vector registers, each in the type that it was last used as. */
export function Registers({ registers }: { registers: Register[] }) {
  const [ref, size] = useSize();
  const [pointed, setPointed] = useState<number | null>(null);
  const columns = size.width < 520 ? 2 : 4;
  const rows = registers.length / columns;
  const pitch = (size.width + GAP) / columns;
  const paint = useCallback(
    (painter: Painter) => {
      const { theme } = painter;
      registers.forEach(({ lanes, use }, number) => {
        const left = Math.round(Math.floor(number / rows) * pitch) + NAME_WIDTH;
        const top = (number % rows) * ROW_HEIGHT;
        const width = Math.floor(pitch - GAP - NAME_WIDTH);
        const laneWidth = width / lanes.values.length;
        const middle = top + ROW_HEIGHT / 2 - 1;
        const colour = use === "written" ? theme.accent : use ? theme.text : theme.muted;
        painter.text(lanes.name, left - 4, middle, {
          colour,
          align: "right",
          font: "mono",
          bold: !!use,
        });
        const isZero = !use && lanes.values.every((value) => value === "0");
        const fits =
          !isZero && lanes.values.every((value) => value.length * DIGIT_WIDTH < laneWidth - 1);
        lanes.values.forEach((value, lane) => {
          const x = Math.round(left + lane * laneWidth);
          const wide = Math.round(left + (lane + 1) * laneWidth) - x - 1;
          const tint = lanes.colours[lane];
          const strength = (tint ? 0.18 : 0.12) + (fits ? 0.35 : 0.7) * (lanes.levels[lane] ?? 0);
          painter.fill([x, top, wide, ROW_HEIGHT - 2], tint || theme["line-strong"], strength);
          if (lanes.changed[lane]) painter.fill([x, top + ROW_HEIGHT - 4, wide, 2], theme.accent);
          const style = { colour: tint || use ? theme.text : theme.muted, font: "mono" } as const;
          if (fits) painter.text(value, x + wide / 2, middle, { ...style, align: "center" });
        });
        if (use) painter.outline([left - 1, top, width + 1, ROW_HEIGHT - 2], colour);
      });
    },
    [registers, rows, pitch],
  );
  const lanes = pointed === null ? undefined : registers[pointed]?.lanes;
  return (
    <section className="al-scope-registers">
      <header className="al-ellipsis">
        <span className="al-heading">Vector registers</span>
        {lanes && (
          <span className="al-mono">
            {lanes.name}, {lanes.detail}: {lanes.values.join(" ")}
          </span>
        )}
      </header>
      <Surface
        label="Vector registers"
        ref={ref}
        style={{ height: rows * ROW_HEIGHT }}
        onPointerMove={(event) => {
          const [x, y] = pointOf(event);
          setPointed(Math.floor(x / pitch) * rows + Math.floor(y / ROW_HEIGHT));
        }}
        onPointerLeave={() => setPointed(null)}
      >
        <Canvas size={size} paint={paint} />
      </Surface>
    </section>
  );
}
