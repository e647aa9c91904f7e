import "./bytes.css";
import { type CSSProperties, useMemo, useState } from "react";
import { Button, Empty, Segments, Swatch } from "../shared/controls";
import { shortName } from "../shared/format";
import { useSize, useTrait } from "../shared/hooks";
import { Readout } from "../shared/instrument";
import { BufferLines, BufferRuler, lineFor } from "./Buffer";
import { GRID_TOP, Grid, type PaneProps } from "./Grid";
import { along, type Notation, type Spot, Surveyor } from "./layout";
import type { BytesModel, Frame, ShownTensor } from "./messages";
import { Navigator } from "./navigator";
import { PlaneMap } from "./PlaneMap";
import { ROW } from "./paint";
import { Key, SpotReading } from "./Reading";

export function BytesView({ model }: { model: BytesModel }) {
  const tensor = useTrait(model, "_tensor");
  const frame = useTrait(model, "_frame");
  return (
    <div className="al-instrument al-bytes">
      {tensor && frame ? (
        <Tensor
          key={`${tensor.name} ${tensor.summary}`}
          model={model}
          tensor={tensor}
          frame={frame}
        />
      ) : (
        <Empty>Choose a tensor to see its bytes.</Empty>
      )}
    </div>
  );
}

/** The frame before this one, if only the bytes differ. */
function useBefore(tensor: ShownTensor, frame: Frame): Frame | null {
  const { cells, buffer, ...window } = frame;
  const place = JSON.stringify([window, tensor.address, tensor.first]);
  const [seen, setSeen] = useState({ frame, place, before: null as Frame | null });
  if (seen.frame === frame) return seen.before;
  const before = seen.place === place ? seen.frame : null;
  setSeen({ frame, place, before });
  return before;
}

function Tensor({
  model,
  tensor,
  frame,
}: {
  model: BytesModel;
  tensor: ShownTensor;
  frame: Frame;
}) {
  const note = useTrait(model, "_note") || tensor.advice;
  const alias = useTrait(model, "_alias");
  const picture = useTrait(model, "_picture");
  const surveyor = useMemo(() => new Surveyor(tensor), [tensor]);
  const navigator = useMemo(() => new Navigator(model), [model]);
  const [sizeRef, { width }] = useSize();
  const [hovered, setHovered] = useState<Spot | null>(null);
  const [pinned, setPinned] = useState<Spot | null>(null);
  const mark = useTrait(model, "_mark");
  const marked = hovered ?? pinned ?? (mark && surveyor.atIndex(mark));
  const spot =
    marked && (marked.index ? surveyor.atIndex(marked.index) : surveyor.atByte(marked.offset));

  const pane: PaneProps = {
    surveyor,
    frame,
    before: useBefore(tensor, frame),
    spot,
    navigator,
    onHover: (next) => {
      if (next?.offset === hovered?.offset && `${next?.index}` === `${hovered?.index}`) return;
      setHovered(next);
      if (next) navigator.reveal(next);
    },
    onPin: (next) => {
      setHovered(null);
      setPinned(next);
      if (next) navigator.reveal(next);
    },
  };

  // Alone, the view is as tall as the tensor needs, up to a limit.
  const [rows = 1, columns = 1] = [frame.row_axis, frame.column_axis].map((axis) => {
    const [start, stop] = along(tensor.extent, axis);
    return stop - start;
  });
  const isCut = rows > 14 || columns > 64 || rows > frame.rows || columns > frame.columns;
  const line = lineFor(width);
  const lines = Math.ceil((((tensor.address ?? 0) % line) + tensor.buffer_bytes) / line);
  const heights = {
    "--al-grid-height": `${GRID_TOP + Math.min(rows, 14) * ROW + 6}px`,
    "--al-lines-height": `${Math.min(lines, 7) * ROW + 5}px`,
  } as CSSProperties;

  return (
    <>
      <div className="al-bar">
        <Swatch colour={tensor.colour} />
        <b className="al-ellipsis al-keep-end" title={tensor.name}>
          <bdi>{alias || shortName(tensor.name)}</bdi>
        </b>
        <span className="al-muted">{tensor.summary}</span>
        <span className="al-badge" data-state={tensor.state}>
          {tensor.state}
        </span>
        <span className="al-spacer" />
        {(isCut || tensor.axes.length > 2) && (
          <Axes tensor={tensor} frame={frame} navigator={navigator} />
        )}
        <Segments<Notation>
          label="Notation"
          value={frame.notation}
          options={tensor.quantization ? ["raw", "real", "hex"] : ["raw", "hex"]}
          text={(notation) => (notation === "raw" && !tensor.quantization ? "value" : notation)}
          onChange={(notation) => navigator.ask({ notation })}
        />
      </div>
      {note && (
        <div className="al-note" role="note">
          {note}
        </div>
      )}
      <div className="al-bytes-body" style={heights} ref={sizeRef}>
        <div className="al-bytes-plane">
          <Grid {...pane} />
          {isCut && <PlaneMap {...pane} picture={picture} />}
        </div>
        <BufferRuler {...pane} />
        <BufferLines {...pane} />
      </div>
      <Readout>
        {spot ? <SpotReading tensor={tensor} frame={frame} spot={spot} /> : <Key tensor={tensor} />}
      </Readout>
    </>
  );
}

/** An index for each axis. Pressing an axis's name lays it out in the grid. */
function Axes(props: { tensor: ShownTensor; frame: Frame; navigator: Navigator }) {
  const { tensor, frame, navigator } = props;
  const { row_axis, column_axis } = frame;
  const [lastPressed, setLastPressed] = useState<number | null>(null);

  function layOut(axis: number) {
    setLastPressed(axis);
    if (axis === row_axis || axis === column_axis) return;
    const kept = (lastPressed === row_axis ? row_axis : column_axis) ?? axis;
    navigator.ask({ row_axis: Math.min(axis, kept), column_axis: Math.max(axis, kept) });
  }

  return (
    <span className="al-axes">
      {tensor.axes[0] === "0" && <span className="al-muted">axis</span>}
      {tensor.axes.map((name, axis) => {
        const arrow = axis === row_axis ? "↓" : axis === column_axis ? "→" : "";
        const bounds = along(tensor.extent, axis);
        return (
          <span key={name} className="al-axis">
            <Button
              pressed={arrow !== ""}
              title={`Lay out axis ${name} in the grid`}
              onClick={() => layOut(axis)}
            >
              {name + arrow}
            </Button>
            <IndexInput
              label={`Index along axis ${name}`}
              value={frame.index[axis] ?? 0}
              bounds={bounds}
              onChange={(value) => navigator.jump(navigator.window.index.with(axis, value))}
            />
          </span>
        );
      })}
    </span>
  );
}

interface IndexProps {
  label: string;
  value: number;
  bounds: [number, number];
  onChange: (value: number) => void;
}

function IndexInput({ label, value, bounds: [start, stop], onChange }: IndexProps) {
  // What is being typed stays as it is until the focus leaves.
  const [draft, setDraft] = useState<string | null>(null);
  return (
    <input
      className="al-input"
      type="number"
      aria-label={label}
      title={label}
      min={start}
      max={stop - 1}
      style={{ width: `calc(${Math.max(`${start}`.length, `${stop}`.length)}ch + 12px)` }}
      value={draft ?? value}
      onChange={({ target }) => {
        setDraft(target.value);
        if (Number.isSafeInteger(target.valueAsNumber)) onChange(target.valueAsNumber);
      }}
      onBlur={() => setDraft(null)}
    />
  );
}
