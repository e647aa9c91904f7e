import "./memory.css";
import { type KeyboardEvent, useMemo, useState } from "react";
import { Requests, send, stateOf } from "../shared/connection";
import { Button, Empty, Segments } from "../shared/controls";
import { Embedded } from "../shared/frame";
import { useTrait } from "../shared/hooks";
import { clamp, formatCount } from "../shared/instrument";
import { ArenaChart, type Scene } from "./ArenaChart";
import { Arenas, Crossings } from "./Arenas";
import { isChosen, spanOf } from "./arena";
import { Advice, BudgetBar } from "./BudgetBar";
import { Events } from "./Events";
import type { MemoryModel, Messages, Occupant } from "./messages";
import { Planners } from "./Planners";
import { Player } from "./Player";
import { Residents } from "./Residents";
import { NoRings, Rings, TurnTransport } from "./Rings";
import { Story } from "./Story";

const TABS = ["Arena", "Rings", "Planners", "Events"] as const;

/** Moves the cursor. Keys pressed while Python is busy still count. */
class Cursor extends Requests<Messages, "seek"> {
  constructor(model: MemoryModel) {
    super(model, "seek");
  }

  move(count: number) {
    const stops = stateOf(this.model, "_arena")?.stops ?? [0];
    const position = this.pending.position ?? stateOf(this.model, "_moment").position;
    const from =
      count > 0
        ? stops.findLastIndex((stop) => stop <= position)
        : stops.findIndex((stop) => stop >= position);
    this.ask({ position: stops[clamp(from + count, 0, stops.length - 1)] ?? 0 });
  }
}

function Transport({ scene, cursor }: { scene: Scene; cursor: Cursor }) {
  const { arena, position, onSeek } = scene;
  const { peak_step, stops } = arena;
  const [first, last] = spanOf(arena);
  return (
    <>
      <Player
        unit="Step"
        count={stops.length}
        isAtEnd={position >= last}
        onMove={(count) => cursor.move(count)}
      />
      <span className="al-muted al-ellipsis" role="status" aria-label="Steps done">
        {formatCount(position - first)} of {formatCount(last - first)}
      </span>
      {peak_step !== null && (
        <Button
          className="al-peak"
          title="Go to the step with the most live bytes"
          onClick={() => onSeek(peak_step + 1)}
        >
          Peak
        </Button>
      )}
    </>
  );
}

export function MemoryView({ model }: { model: MemoryModel }) {
  const arena = useTrait(model, "_arena");
  const onDevices = useTrait(model, "_device_arenas");
  const arenas = arena ? [arena, ...onDevices] : [];
  const occupants = arenas.flatMap((each) => each.occupants).sort((a, b) => a.start - b.start);
  const moment = useTrait(model, "_moment");
  const { position, pictures, crossings, rings } = moment;
  const stream = useTrait(model, "_stream");
  const tab = useTrait(model, "_tab");
  const selected = useTrait(model, "_selected");
  const rivals = useTrait(model, "_rivals");
  const events = useTrait(model, "_events");
  const notice = useTrait(model, "_notice");
  const budget = useTrait(model, "_budget");
  const bytes = useTrait(model, "_bytes_id");
  const cursor = useMemo(() => new Cursor(model), [model]);
  const turns = useMemo(() => new Requests(model, "turn"), [model]);
  const [hovered, setHovered] = useState<Occupant>();
  const onSelect = (tensor: string | null) => send(model, "select", { tensor });
  const scene: Scene | null = arena && {
    arena,
    position,
    verdict: budget.verdict?.outcome === "unknown" ? null : budget.verdict,
    selected,
    hovered: occupants.find((occupant) => occupant === hovered),
    onHover: setHovered,
    onSelect,
    onSeek: (wanted) => cursor.ask({ position: wanted }),
  };
  const chosen = occupants.findIndex((occupant) => isChosen(occupant, selected));
  const onTurn = (turn: number) => turns.ask({ turn: clamp(turn, 0, stream?.turns ?? 0) });
  const onMove = (count: number) => onTurn((turns.pending.turn ?? rings?.turn ?? 0) + count);
  const walk = tab === "Rings" && scene && stream && rings;
  const streamed = walk && { scene, stream, moment: rings, onTurn, onMove };

  function onKeyDown(event: KeyboardEvent) {
    if ((event.target as Element).matches("input, select")) return;
    const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (streamed && steps) {
      onMove(steps);
      event.preventDefault();
    }
    if (!arena || tab !== "Arena") return;
    const tensors = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const next = occupants[clamp(chosen + (tensors ?? 0), 0, occupants.length - 1)];
    if (steps) cursor.move(steps);
    else if (tensors) onSelect(next?.name ?? null);
    else if (event.key === "Escape") onSelect(null);
    else return;
    setHovered(tensors ? next : undefined);
    event.preventDefault();
  }

  // The story is that of the arena which holds the hovered tensor, or which the last step wrote.
  const told =
    arenas.find((each) => each.occupants.some((occupant) => occupant === hovered)) ??
    onDevices.find((each) => each.occupants.some(({ start }) => start === position - 1));
  const showsArena = tab === "Arena" && scene;
  const showsBytes = showsArena && scene.arena.address !== null && chosen >= 0;
  return (
    <div className="al-memory">
      <section className="al-instrument" aria-label="Memory" onKeyDown={onKeyDown}>
        <div className="al-bar">
          <Segments
            label="Show"
            value={tab}
            options={TABS.filter(
              (each) => each !== "Rings" || each === tab || arena?.streams.length,
            )}
            onChange={(tab) => send(model, "tab", { tab })}
          />
          {showsArena && <Transport scene={scene} cursor={cursor} />}
          {streamed && <TurnTransport {...streamed} />}
          {tab !== "Events" && scene && <BudgetBar model={model} budget={budget} scene={scene} />}
        </div>
        {tab !== "Events" && scene && <Advice model={model} budget={budget} />}
        {notice && tab !== "Events" && (
          <div className="al-note al-ellipsis" role="note" title={notice}>
            {notice}
          </div>
        )}
        {tab === "Events" && <Events events={events} selected={selected} />}
        {tab !== "Events" && !scene && (
          <Empty>
            No arena yet. Add an operator to the pipeline, or manage a tensor in the pool.
          </Empty>
        )}
        {tab === "Planners" && scene && <Planners scene={scene} rivals={rivals} />}
        {tab === "Rings" &&
          scene &&
          (streamed ? <Rings {...streamed} /> : <NoRings scene={scene} />)}
        {showsArena && (
          <>
            <div className="al-memory-body">
              {onDevices.length > 0 ? (
                <Arenas scene={scene} arenas={arenas} pictures={pictures} />
              ) : (
                <>
                  <ArenaChart {...scene} picture={pictures[0] ?? null} />
                  <Residents {...scene} />
                </>
              )}
            </div>
            {crossings && <Crossings events={crossings} />}
            <Story {...scene} arena={told ?? scene.arena} />
          </>
        )}
      </section>
      {showsBytes && <Embedded model={model} id={bytes} />}
    </div>
  );
}
