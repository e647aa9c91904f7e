import "./code.css";
import { CopyButton } from "../shared/CopyButton";
import { ask, type Model, send } from "../shared/connection";
import { Empty, Select, Swatch } from "../shared/controls";
import { formatBytes, shortName } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { type Language, Listing } from "./Listing";

interface Script {
  text: string;
  bytes: number;
  /** The digits of weights that are written into it are left out here. */
  abridged: boolean;
}

interface Kernel {
  step: number;
  name: string;
  backend: string;
  remark: string;
  files: string[];
  listing: { name: string; text: string; line: number; language: Language } | null;
}

function Python({ model }: { model: Model }) {
  const { text, bytes, abridged } = useTrait<Script>(model, "_script_shown");
  return (
    <div className="al-instrument">
      <div className="al-bar">
        <b>The pipeline as Python</b>
        <span className="al-spacer" />
        <CopyButton disabled={!text} text={() => ask<string>(model, "python")}>
          Copy
        </CopyButton>
      </div>
      {abridged && (
        <div className="al-note">
          The copy has {formatBytes(bytes)}, since its weights are in no file. Save the pipeline in
          the Lab, and it reads them from there.
        </div>
      )}
      {text ? (
        <Listing label="Python" text={text} language="python" />
      ) : (
        <Empty>Give this view a graph to see it as Python.</Empty>
      )}
    </div>
  );
}

function KernelSource({ model }: { model: Model }) {
  const kernel = useTrait<Kernel | null>(model, "_kernel");
  const steps = useTrait<{ node: string; colour: string }[]>(model, "_steps");
  if (!kernel) return <Empty>Add an operator to see the source of its kernel here.</Empty>;
  const { step, name, remark, files, listing } = kernel;
  return (
    <div className="al-instrument">
      <div className="al-bar">
        <Swatch colour={steps[step]?.colour ?? ""} />
        <Select
          label="Step"
          value={step}
          options={[...steps.keys()]}
          text={(index) => `${index} ${shortName(steps[index]?.node ?? "")}`}
          onChange={(index) => send(model, "step", { index })}
        />
        <output className="al-mono al-ellipsis" aria-label="Kernel" title={name}>
          {name}
        </output>
        <span className="al-spacer" />
        {listing && (
          <Select
            label="File"
            value={listing.name}
            options={files}
            text={(file) => file.replace(/^native\/(cpu\/(.*\/)?)?/, "")}
            onChange={(file) => send(model, "listing", { index: files.indexOf(file) })}
          />
        )}
      </div>
      {listing && remark && (
        <div className="al-note al-ellipsis" title={remark}>
          {remark}
        </div>
      )}
      {listing ? <Listing label="Kernel source" {...listing} /> : <Empty>{remark}</Empty>}
    </div>
  );
}

export function CodeView({ model }: { model: Model }) {
  return (
    <section className="al-code" aria-label="Code">
      <Python model={model} />
      <KernelSource model={model} />
    </section>
  );
}
