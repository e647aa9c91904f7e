import "./lab.css";
import { Pipeline } from "../pipeline/Pipeline";
import { type Model, send } from "../shared/connection";
import { Button, Select, Tabs } from "../shared/controls";
import { formatBytes, formatSeconds } from "../shared/format";
import { Embedded } from "../shared/frame";
import { useTrait } from "../shared/hooks";
import { Rival } from "./Rival";

interface Options {
  backend: string;
  threads: number;
  optimize: "speed" | "memory";
  /** Each back end, and how to name it. */
  backends: Record<string, string>;
  isDelegate: boolean;
  mostThreads: number;
}

interface Measured {
  seconds: number;
  workingBytes: number;
}

const TABS = {
  Memory: "_memory_id",
  Profile: "_profile_id",
  Compare: "_compare_id",
  Trace: "_trace_id",
  Code: "_code_id",
  Delegate: "_delegate_id",
};

type Tab = keyof typeof TABS;

function Figures({ model }: { model: Model }) {
  const measured = useTrait<Measured | null>(model, "_measured");
  if (!measured) return null;
  return (
    <output
      className="al-figures"
      aria-label="Time and working memory"
      title="A run's median time, and its working memory: arena, scratch, inputs and outputs"
    >
      {formatSeconds(measured.seconds)}
      <span className="al-muted"> · </span>
      {formatBytes(measured.workingBytes)}
    </output>
  );
}

function RunTools({ model }: { model: Model }) {
  const { backend, backends, threads, mostThreads, optimize } = useTrait<Options>(
    model,
    "_options",
  );
  const live = useTrait<boolean>(model, "_is_live");
  const runnable = useTrait<boolean>(model, "_runnable");
  const wasStopped = useTrait<boolean>(model, "_was_stopped");
  return (
    <>
      <span className="al-divider" />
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
        options={["speed", "memory"]}
        onChange={(optimize) => send(model, "options", { optimize })}
      />
      <span className="al-divider" />
      <Button
        icon="play"
        title="Time a few more runs"
        disabled={!runnable && !wasStopped}
        onClick={() => send(model, "run")}
      >
        Run
      </Button>
      <Button
        icon={live ? "pause" : "pulse"}
        title="Run again and again, and chart the time"
        pressed={live}
        disabled={!runnable && !live}
        onClick={() => send(model, "live", { live: !live })}
      >
        Live
      </Button>
      <Button
        icon="next"
        title="Run one step, and show the arena after it"
        disabled={!runnable}
        onClick={() => send(model, "step")}
      >
        Step
      </Button>
      <span className="al-spacer" />
      <Figures model={model} />
    </>
  );
}

function Panel({ model, tab }: { model: Model; tab: Tab }) {
  const id = useTrait<string>(model, TABS[tab]);
  return (
    <div className="al-lab-panel" role="tabpanel" aria-label={tab}>
      <Embedded model={model} id={id} />
    </div>
  );
}

export function Lab({ model }: { model: Model }) {
  const tab = useTrait<Tab>(model, "_tab");
  const { backends, isDelegate } = useTrait<Options>(model, "_options");
  return (
    <Pipeline model={model} tools={<RunTools model={model} />}>
      <div className="al-bar al-lab-tabs">
        <Tabs
          label="Views of the deployed plan"
          value={tab}
          options={(Object.keys(TABS) as Tab[]).filter((tab) => isDelegate || tab !== "Delegate")}
          onChange={(tab) => send(model, "tab", { tab })}
        />
        {tab === "Compare" && <Rival model={model} backends={Object.keys(backends)} />}
      </div>
      <Panel key={tab} model={model} tab={tab} />
    </Pipeline>
  );
}
