import "./lab.css";
import { useEffect } from "react";
import { Menu } from "../pipeline/Menu";
import { Pipeline } from "../pipeline/Pipeline";
import { send, stateOf } from "../shared/connection";
import { Button, Select, Tabs } from "../shared/controls";
import { formatSeconds } from "../shared/format";
import { Embedded } from "../shared/frame";
import { useTrait } from "../shared/hooks";
import { plural } from "../shared/instrument";
import { ExportPanel } from "./ExportPanel";
import type { LabModel } from "./messages";
import { Rival } from "./Rival";
import { TargetChoice } from "./TargetChoice";

const TABS = [
  "Memory",
  "Footprint",
  "Profile",
  "Quantise",
  "Compare",
  "Trace",
  "Code",
  "Microscope",
  "Delegate",
] as const;

function Figures({ model }: { model: LabModel }) {
  const figures = useTrait(model, "_figures");
  // It keeps its room, or a toolbar that wraps would jump at each edit.
  if (!figures) return <span className="al-figures" />;
  const { seconds, timing, bytes, note, notRun } = figures;
  const isTimed = seconds !== null;
  return (
    <output
      className="al-figures al-of-plan"
      aria-label={isTimed ? "Time and working memory" : "Time, RAM and flash"}
      title={notRun || !isTimed ? note : `A run's median time, and its working memory. ${note}`}
    >
      {notRun ? (
        <span className="al-warning">{plural(notRun, "node")} did not run</span>
      ) : isTimed ? (
        <>
          {formatSeconds(seconds)}
          <span className="al-muted"> · </span>
          {bytes}
        </>
      ) : (
        <span className="al-untimed">
          <span className="al-muted">{timing}</span>
          <span>{bytes}</span>
        </span>
      )}
    </output>
  );
}

function RunTools({ model }: { model: LabModel }) {
  const options = useTrait(model, "_options");
  const { backend, backends, threads, mostThreads, optimize } = options;
  const { canRun, whyNotLive, whyNoSteps } = options;
  const live = useTrait(model, "_is_live");
  return (
    <>
      <span className="al-divider" />
      <TargetChoice model={model} />
      <Select
        label="Back end"
        onReach={() => send(model, "devices")}
        value={backend}
        options={Object.keys(backends)}
        text={(name) => backends[name] ?? name}
        onChange={(backend) => send(model, "options", { backend })}
      />
      <Select
        label="Threads"
        value={threads}
        options={Array.from({ length: mostThreads }, (_, index) => index + 1)}
        text={(count) => (count === 1 ? "1 thread" : `${count} threads`)}
        onChange={(threads) => send(model, "options", { threads })}
      />
      <Select
        label="Optimize for"
        value={optimize}
        options={["speed", "memory"] as const}
        onChange={(optimize) => send(model, "options", { optimize })}
      />
      <span className="al-divider" />
      <Button
        icon="play"
        title={whyNotLive ? "Count the instructions of a run" : "Time a few more runs"}
        disabled={!canRun}
        onClick={() => send(model, "run")}
      >
        Run
      </Button>
      <Button
        icon={live ? "pause" : "pulse"}
        title={whyNotLive || "Run again and again, and chart the time"}
        pressed={live}
        disabled={!canRun && !live}
        onClick={() => send(model, "live", { live: !live })}
      >
        Live
      </Button>
      <Button
        icon="next"
        title={whyNoSteps || "Run one step, and show the arena after it"}
        disabled={!canRun}
        onClick={() => send(model, "step")}
      >
        Step
      </Button>
      <Figures model={model} />
    </>
  );
}

const copiesShown = new Map<string, number>();

/** Tells Python when no copy of the Lab is left on the page, so that Live does not run unseen. */
function useShown(model: LabModel) {
  useEffect(() => {
    const id = stateOf(model, "_preview_id");
    function count(change: number) {
      const copies = (copiesShown.get(id) ?? 0) + change;
      copiesShown.set(id, copies);
      try {
        send(model, "shown", { shown: copies > 0 });
      } catch {
        // A Lab also leaves the page when it is closed, and then there is no one to tell.
      }
    }
    count(1);
    return () => count(-1);
  }, [model]);
}

export function Lab({ model }: { model: LabModel }) {
  const tab = useTrait(model, "_tab");
  const ids = useTrait(model, "_panel_ids");
  const { isDelegate } = useTrait(model, "_options");
  const isLive = useTrait(model, "_is_live");
  const playing = { isLive, setLive: (live: boolean) => send(model, "play", { live }) };
  useShown(model);
  const exporting = (
    <Menu icon="chip" label="Export">
      {() => <ExportPanel model={model} />}
    </Menu>
  );
  return (
    <Pipeline model={model} menus={exporting} tools={<RunTools model={model} />} playing={playing}>
      <div className="al-bar al-lab-tabs">
        <Tabs
          label="Views of the deployed plan"
          value={tab}
          options={TABS.filter((tab) => isDelegate || tab !== "Delegate")}
          onChange={(tab) => send(model, "tab", { tab })}
        />
        {tab === "Compare" && <Rival model={model} />}
      </div>
      <div key={tab} className="al-lab-panel" role="tabpanel" aria-label={tab}>
        <Embedded model={model} id={ids[tab]} />
      </div>
    </Pipeline>
  );
}
