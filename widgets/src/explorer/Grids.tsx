import { type CSSProperties, type MouseEvent, useState } from "react";
import { paint } from "../shared/bitmap";
import { Button, Swatch } from "../shared/controls";
import { type Point, pointInPicture } from "./focus";
import type { GridCell, Picture, Plane, ShownTensor } from "./messages";

export interface Handlers {
  onEdit?: (point: Point, text: string) => void;
  /** `pin` is true for a click. */
  onPoint?: (point: Point, pin: boolean) => void;
}

function Editable({
  cell,
  onEdit,
}: {
  cell: GridCell;
  onEdit: (point: Point, text: string) => void;
}) {
  const [typed, setTyped] = useState<string | null>(null);
  function commit() {
    if (typed !== null && typed !== cell.exact) onEdit(cell.point, typed);
    setTyped(null);
  }
  return (
    <input
      aria-label={`Row ${cell.point[1]}, column ${cell.point[2]}`}
      spellCheck={false}
      value={typed ?? cell.text}
      onFocus={(event) => event.target.select()}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === "Enter") commit();
        if (event.key === "Escape") setTyped(null);
      }}
    />
  );
}

export function Numbers({ grid, onEdit, onPoint }: { grid: Plane } & Handlers) {
  const longest = Math.max(...grid.cells.flat().map((cell) => cell.text.length), 3);
  return (
    <table className="al-numbers" style={{ "--al-digits": longest } as CSSProperties}>
      {grid.label && <caption>{grid.label}</caption>}
      <tbody>
        <tr>
          <th />
          {grid.columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
        {grid.cells.map((cells, row) => (
          <tr key={grid.rows[row]}>
            <th>{grid.rows[row]}</th>
            {cells.map((cell) => (
              <td
                key={cell.point[2]}
                data-point={cell.point.join()}
                data-kind={cell.kind}
                data-marked={cell.marked}
                title={cell.kind === "invalid" ? "Outside the valid region" : cell.exact}
                style={{ "--al-shade": cell.shade } as CSSProperties}
                onPointerEnter={() => onPoint?.(cell.point, false)}
                onPointerDown={() => onPoint?.(cell.point, true)}
              >
                {onEdit && cell.exact ? <Editable cell={cell} onEdit={onEdit} /> : cell.text}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The whole of a large tensor, with a frame round the part whose numbers are shown. */
function Overview({
  tensor,
  picture,
  onPoint,
}: { tensor: ShownTensor; picture: Picture } & Handlers) {
  const [, height, width] = tensor.lengths;
  const { rows, columns, cells } = tensor.planes[0] as Plane;
  function point(event: MouseEvent<HTMLElement>, pin: boolean) {
    const box = event.currentTarget.getBoundingClientRect();
    const down = (event.clientY - box.top) / box.height;
    const across = (event.clientX - box.left) / box.width;
    onPoint?.(pointInPicture(cells[0]?.[0]?.point[0] ?? 0, down, across, tensor.lengths), pin);
  }
  const zoom = Math.min(240 / width, 180 / height);
  return (
    <div
      className="al-overview"
      style={{ width: Math.max(16, width * zoom), height: Math.max(16, height * zoom) }}
      onPointerMove={(event) => point(event, false)}
      onPointerDown={(event) => point(event, true)}
    >
      <canvas
        ref={(canvas) => {
          if (canvas) paint(canvas, picture);
        }}
      />
      <div
        style={{
          top: `${(100 * (rows[0] ?? 0)) / height}%`,
          left: `${(100 * (columns[0] ?? 0)) / width}%`,
          height: `${(100 * rows.length) / height}%`,
          width: `${(100 * columns.length) / width}%`,
        }}
      />
    </div>
  );
}

interface Props extends Handlers {
  tensor: ShownTensor;
  picture: Picture | undefined;
  onTurn: (planes: number) => void;
}

export function TensorCard({ tensor, picture, onTurn, ...handlers }: Props) {
  const shown = tensor.planes.length;
  return (
    <section
      className="al-grid-card"
      aria-label={tensor.name}
      style={{ "--al-tint": tensor.colour } as CSSProperties}
    >
      <header title={tensor.memory}>
        <Swatch colour={tensor.colour} />
        <b>{tensor.name}</b>
        <span className="al-muted">{tensor.summary}</span>
        {tensor.quantization && <span className="al-badge al-ellipsis">{tensor.quantization}</span>}
        {shown < tensor.lengths[0] && (
          <>
            <Button icon="previous" title="Earlier planes" onClick={() => onTurn(-shown)} />
            <Button icon="next" title="Later planes" onClick={() => onTurn(shown)} />
          </>
        )}
      </header>
      <div className="al-planes">
        {picture && <Overview tensor={tensor} picture={picture} {...handlers} />}
        {tensor.planes.map((grid) => (
          <Numbers key={grid.label} grid={grid} {...handlers} />
        ))}
      </div>
    </section>
  );
}
