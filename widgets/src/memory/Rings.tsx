// A stream, turn by turn: each ring's real rows under the whole tensor that it replaces.
import "./rings.css";
import { useCallback, useState } from "react";
import { Button, Empty, Select, Swatch } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { useSize } from "../shared/hooks";
import { formatCount, plural, Readout } from "../shared/instrument";
import { Canvas, type Painter, Surface } from "../shared/surface";
import type { Scene } from "./ArenaChart";
import { nameIn, notRunHere } from "./arena";
import type { Column, Slots, Stream, Turn } from "./messages";
import { Player } from "./Player";
import { paintColumn } from "./stream";

interface Props {
  scene: Scene;
  stream: Stream;
  moment: Turn;
  onTurn: (turn: number) => void;
  /** Turns from the latest that was asked for. */
  onMove: (count: number) => void;
}

export function TurnTransport({ scene, stream, moment: { turn }, onTurn, onMove }: Props) {
  const { streams } = scene.arena;
  return (
    <>
      {streams.length > 1 && (
        <Select
          label="Stream"
          value={stream.index}
          options={[...streams.keys()]}
          text={(index) => `steps ${streams[index]?.[0]}–${(streams[index]?.[1] ?? 0) - 1}`}
          onChange={(index) => scene.onSeek(streams[index]?.[0] ?? 0)}
        />
      )}
      <Player unit="Turn" count={stream.turns} isAtEnd={turn === stream.turns} onMove={onMove} />
      <input
        type="range"
        className="al-turns"
        aria-label="Turns done"
        max={stream.turns}
        value={turn}
        onChange={(event) => onTurn(event.target.valueAsNumber)}
      />
    </>
  );
}

interface FigureProps {
  scene: Scene;
  column: Column;
  slots: Slots | null;
  moment: Turn;
  mostSlots: number;
  onHover: (column: Column | undefined) => void;
}

function TensorFigure({ scene, column, slots, moment, mostSlots, onHover }: FigureProps) {
  const [sizeRef, size] = useSize();
  const paint = useCallback(
    (painter: Painter) => paintColumn(painter, size, column, slots, moment, mostSlots),
    [size, column, slots, moment, mostSlots],
  );
  const { name, ring, bytes } = column;
  return (
    <Button
      aria-label={ring ? `Ring of ${name}` : `All of ${name}`}
      data-rows={slots?.rows}
      pressed={column.values.some((value) => value === scene.selected)}
      onClick={() => scene.onSelect(name)}
      onPointerEnter={() => onHover(column)}
      onPointerLeave={() => onHover(undefined)}
    >
      <header>
        <Swatch colour={column.colour} />
        <b title={name}>{nameIn(scene.arena, name, 20)}</b>
      </header>
      <span className="al-muted al-ellipsis">
        {ring ? <s>{formatBytes(bytes)}</s> : formatBytes(bytes)}
      </span>
      <Surface ref={sizeRef} label={name} role="img">
        <Canvas size={size} paint={paint} />
      </Surface>
      <span className="al-ellipsis">
        {ring ? <b>{formatBytes(ring.bytes)}</b> : <span className="al-muted">kept whole</span>}
      </span>
    </Button>
  );
}

function About({ scene, column }: { scene: Scene; column: Column }) {
  const { name, summary, colour, ring, height, bytes } = column;
  return (
    <>
      <div>
        <Swatch colour={colour} /> <b>{nameIn(scene.arena, name)}</b>{" "}
        <span className="al-muted">{summary}</span> {formatBytes(bytes)}
      </div>
      <div className="al-muted">
        {ring
          ? `Its ring holds ${ring.rows} of ${plural(height, "row")}` +
            `${ring.lanes > 1 ? ` for each of ${ring.lanes} threads` : ""}, in ` +
            `${formatBytes(ring.bytes)}. Row y lies in slot y % ${ring.rows}.`
          : "It is needed outside this stream, so all of it is kept."}
      </div>
    </>
  );
}

function LastTurn({ scene, stream, moment: { turn, last } }: Props) {
  const rings = stream.columns.filter(({ ring }) => ring);
  const total = (size: (column: Column) => number) =>
    formatBytes(rings.reduce((sum, column) => sum + size(column), 0));
  const [step = 0, band = 0, begin = 0, end = 0] = last ?? [];
  return (
    <>
      <div>
        <b>
          Turn {formatCount(turn)} of {formatCount(stream.turns)}
        </b>{" "}
        {last
          ? `${nameIn(scene.arena, scene.arena.steps?.[step]?.node ?? "")} (step ${step}) wrote ` +
            `${end - begin > 1 ? `rows ${begin}–${end - 1}` : `row ${begin}`} of band ${band}`
          : "Press play, or drag the slider."}
      </div>
      <div className="al-muted">
        {plural(rings.length, "ring")}: {total(({ ring }) => ring?.bytes ?? 0)} in place of{" "}
        {total(({ bytes }) => bytes)}. Faded rows have passed through and are gone.
        {rings.some(({ ring }) => ring && ring.lanes > 1) && " Each thread has slots of its own."}
      </div>
    </>
  );
}

export function Rings(props: Props) {
  const { scene, stream, moment } = props;
  const [hovered, setHovered] = useState<Column>();
  const mostSlots = Math.max(1, ...moment.slots.map((slots) => slots?.rows.length ?? 0));
  return (
    <>
      <div className="al-memory-body al-rings">
        {stream.columns.map((column, index) => (
          <TensorFigure
            key={column.name}
            {...{ scene, column, moment, mostSlots }}
            slots={moment.slots[index] ?? null}
            onHover={setHovered}
          />
        ))}
      </div>
      <Readout>
        {hovered && stream.columns.includes(hovered) ? (
          <About scene={scene} column={hovered} />
        ) : (
          <LastTurn {...props} />
        )}
      </Readout>
    </>
  );
}

export function NoRings({ scene: { arena } }: { scene: Scene }) {
  return (
    <Empty>
      {arena.streams.length > 0
        ? notRunHere(arena) || "To see the rings fill, give the plan its inputs: plan.show(image)."
        : 'This plan keeps every tensor whole. With optimize="memory", rows pass through small rings wherever that saves bytes.'}
    </Empty>
  );
}
