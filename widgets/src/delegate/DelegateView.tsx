import "./delegate.css";
import { createContext, use, useMemo } from "react";
import { send } from "../shared/connection";
import { Empty, Swatch } from "../shared/controls";
import { formatBytes, formatSeconds } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { Figure, plural } from "../shared/instrument";
import { shortener } from "../shared/names";
import type { DelegateModel, Member, Shown, Stretch } from "./messages";

const MOST_MEMBERS = 6;

const Choosing = createContext({
  selected: null as string | null,
  select: (_value: string) => {},
  short: (name: string) => name,
});

const isCopy = ({ kind }: Stretch) => kind === "upload" || kind === "download";

const total = (stretches: Stretch[], of: "bytes" | "seconds") =>
  stretches.reduce((sum, stretch) => sum + stretch[of], 0);

/** The first few, and the selected one wherever it stands. */
function Members({ nodes }: { nodes: Member[] }) {
  const { selected, select, short } = use(Choosing);
  const shown = nodes.filter(({ value }, index) => index < MOST_MEMBERS || value === selected);
  return (
    <div className="al-members">
      {shown.map(({ name, value, colour }) => (
        <button
          key={name}
          type="button"
          title={name}
          aria-pressed={value === selected}
          onClick={() => select(value)}
        >
          <Swatch colour={colour} />
          {short(name)}
        </button>
      ))}
      {shown.length < nodes.length && (
        <span className="al-muted">and {nodes.length - shown.length} more</span>
      )}
    </div>
  );
}

/** The run from left to right: delegates above, armlab's own back ends below, copies between. */
function Lanes({ stretches }: Shown) {
  const partitions = stretches.filter(({ kind }) => kind === "partition");
  const titleOf = (stretch: Stretch) =>
    ({
      partition: `${stretch.backend} partition ${partitions.indexOf(stretch) + 1}`,
      own: stretch.backend,
      upload: `↑ ${formatBytes(stretch.bytes)}`,
      download: `↓ ${formatBytes(stretch.bytes)}`,
    })[stretch.kind];
  // A box is two columns wide, and tucks under half of the one before if that is in another lane.
  const lane = (stretch?: Stretch) => stretch && (isCopy(stretch) ? "copy" : stretch.kind);
  let column = 0;
  const columns = stretches.map((stretch, index) => {
    column += lane(stretch) === lane(stretches[index - 1]) ? 2 : 1;
    return column;
  });
  return (
    <ol className="al-lanes" aria-label="Partitions and copies">
      {[...stretches.entries()].map(([index, stretch]) => (
        <li
          key={index}
          data-kind={stretch.kind}
          style={{ gridColumn: `${columns[index]} / span 2` }}
        >
          <header>
            <b>{titleOf(stretch)}</b>
            <span className="al-muted">{formatSeconds(stretch.seconds)}</span>
          </header>
          <Members nodes={stretch.nodes} />
        </li>
      ))}
    </ol>
  );
}

function Refusals({ refusals }: Shown) {
  return (
    <section className="al-refusals" aria-label="Refusals">
      <div className="al-heading">{refusals.length ? "Refusals" : "No node was refused"}</div>
      {refusals.map(({ backend, reason, nodes }) => (
        <div key={`${backend} ${reason}`}>
          <span>
            <b>{backend}</b> refused: {reason}
          </span>
          <Members nodes={nodes} />
        </div>
      ))}
    </section>
  );
}

function Callbacks({ callbacks }: Shown) {
  const { short } = use(Choosing);
  const longest = callbacks.reduce((most, { seconds }) => Math.max(most, seconds), 1e-9);
  return (
    <section className="al-callbacks" aria-label="Callbacks">
      <div className="al-heading">Callbacks: compiling, then the last run</div>
      <ol>
        {[...callbacks.entries()].map(([index, { owner, name, subject, seconds }]) => (
          <li key={index} title={`${name} of ${owner}, for ${subject}`} data-name={name}>
            <span className="al-mono">{name}</span>
            <span className="al-ellipsis al-muted">{short(subject)}</span>
            <span>
              <i style={{ width: `${(100 * seconds) / longest}%` }} />
            </span>
            <span>{formatSeconds(seconds)}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Summary({ stretches }: Shown) {
  const copies = stretches.filter(isCopy);
  const share = total(copies, "seconds") / (total(stretches, "seconds") || 1);
  return (
    <div className="al-bar">
      <strong>
        {plural(stretches.filter(({ kind }) => kind === "partition").length, "partition")}
      </strong>
      <span className="al-divider" />
      <Figure label="copies">{copies.length}</Figure>
      {copies.length > 0 && (
        <>
          <Figure label="moving">{formatBytes(total(copies, "bytes"))}</Figure>
          <Figure label="in">{formatSeconds(total(copies, "seconds"))}</Figure>
          <Figure label="share of the run">{Math.round(100 * share)}%</Figure>
        </>
      )}
    </div>
  );
}

export function DelegateView({ model }: { model: DelegateModel }) {
  const shown = useTrait(model, "_shown");
  const selected = useTrait(model, "_selected");
  const select = (tensor: string) => send(model, "select", { tensor });
  const short = useMemo(() => {
    const names = shown?.stretches.flatMap(({ nodes }) => nodes.map(({ name }) => name));
    return shortener(names ?? [], 20);
  }, [shown]);
  return (
    <section className="al-instrument al-delegate" aria-label="Delegate">
      {shown ? (
        <Choosing value={{ selected, select, short }}>
          <Summary {...shown} />
          <div className="al-delegate-body">
            <Lanes {...shown} />
            <Refusals {...shown} />
            <Callbacks {...shown} />
          </div>
        </Choosing>
      ) : (
        <Empty>Add an operator or open a model, to see what the delegate takes of it.</Empty>
      )}
    </section>
  );
}
