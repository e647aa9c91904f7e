// A node's back end: its tag on the card, the menu that sets its hint, and the reasons.
import type { PipelineModel } from "./messages";
import "./backends.css";
import { createContext, use, useEffect, useRef } from "react";
import type { LabModel } from "../lab/messages";
import { send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { ShortNames } from "../shared/shortNames";
import type { PipelineNode, Placed, Point } from "./messages";
import { explainRefusals, useOffers, usePlacement } from "./placement";

type Opener = (node: string, at: { clientX: number; clientY: number }) => void;

export const OpenHintMenu = createContext<Opener>(() => {});

/** Only a Lab has offers, and so these controls. */
const inLab = (model: PipelineModel) => model as LabModel;

const NO_HINT = "automatic";
const MENU = { width: 260, height: 190 };

export function BackendTag({ node, placed }: { node: PipelineNode; placed: Placed }) {
  const open = use(OpenHintMenu);
  const refusals = explainRefusals(placed);
  const hint = node.hint ? `Its hint is ${node.hint}.` : "Click to move it to another back end.";
  return (
    <button
      type="button"
      className="al-backend-tag al-ellipsis nodrag"
      tabIndex={-1}
      aria-label={`Back end of ${node.name}`}
      title={[...refusals, hint].join("\n")}
      data-usual={placed.backends.join() === "cpu" && !node.hint && refusals.length === 0}
      onClick={(event) => open(node.name, event)}
    >
      {placed.backends.join(" + ")}
      {refusals.length > 0 && <b> !</b>} ▾
    </button>
  );
}

interface MenuProps {
  model: PipelineModel;
  node: PipelineNode;
  /** In the canvas. */
  at: Point;
  close: () => void;
}

export function HintMenu({ model, node, at, close }: MenuProps) {
  const offers = useOffers(model);
  const { short } = use(ShortNames);
  const menu = useRef<HTMLDivElement>(null);
  useEffect(() => menu.current?.focus({ preventScroll: true }), []);
  useEffect(() => {
    send(inLab(model), "devices");
  }, [model]);
  function leave() {
    menu.current?.closest<HTMLElement>(".al-pipeline")?.focus({ preventScroll: true });
    close();
  }
  const item = (backend: string | null, detail: string, missing: string | null) => (
    <Button
      key={backend ?? ""}
      role="menuitemradio"
      aria-checked={backend === node.hint}
      aria-disabled={missing !== null}
      title={missing ?? detail}
      data-backend={backend}
      onClick={() => {
        send(inLab(model), "hint", { node: node.name, backend });
        leave();
      }}
    >
      <b>{backend ?? NO_HINT}</b>
      <span className="al-muted al-ellipsis">{missing ?? detail}</span>
    </Button>
  );
  return (
    <div
      ref={menu}
      className="al-hint-menu"
      role="menu"
      aria-label="Run on"
      tabIndex={-1}
      style={{
        width: MENU.width,
        left: `min(${at.x}px, 100% - ${MENU.width + 8}px)`,
        top: `min(${at.y}px, 100% - ${MENU.height}px)`,
      }}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || close()}
      onKeyDown={(event) => event.key === "Escape" && leave()}
      // Safari gives a pressed button no focus, which would close the menu before the click.
      onMouseDown={(event) => event.preventDefault()}
    >
      <span className="al-heading al-ellipsis">Run {short(node.name)} on</span>
      {item(null, "the toolbar's back end", null)}
      {offers.map(({ name, detail, missing }) => item(name, detail, missing))}
    </div>
  );
}

/** The way to set a hint from the keyboard. */
export function HintField({ model, node }: { model: PipelineModel; node: PipelineNode }) {
  const offers = useOffers(model);
  if (offers.length === 0 || node.kind !== "operator") return null;
  return (
    <div className="al-hint-field">
      <span className="al-muted">on</span>
      <Select
        label="Runs on"
        value={node.hint}
        options={[...new Set([null, ...offers.map(({ name }) => name), node.hint])]}
        text={(name) => name ?? NO_HINT}
        onChange={(backend) => send(inLab(model), "hint", { node: node.name, backend })}
      />
    </div>
  );
}

/** Why a back end refused the node, and each transfer into it, out of it or inside it. */
export function Reasons({ model, name }: { model: PipelineModel; name: string }) {
  const { nodes, transfers } = usePlacement(model);
  const placed = nodes.find((each) => each.name === name);
  const refusals = placed ? explainRefusals(placed) : [];
  const own = transfers.filter((transfer) => transfer.nodes.includes(name));
  if (refusals.length + own.length === 0) return null;
  return (
    <ul className="al-reasons" aria-label="Refusals and transfers">
      {refusals.map((refusal) => (
        <li key={refusal} className="al-warning">
          {refusal}
        </li>
      ))}
      {own.map(({ tensor, source, target, strategy, bytes, reason }) => (
        <li key={`${target} ${tensor}`}>
          <b data-strategy={strategy}>{strategy}</b> {formatBytes(bytes)}, {source} → {target}:{" "}
          <span className="al-muted">{reason}</span>
        </li>
      ))}
    </ul>
  );
}
