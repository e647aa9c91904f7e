import "./code.css";
import { CopyButton } from "../shared/CopyButton";
import { ask, send } from "../shared/connection";
import { Empty, Select, Swatch } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { shortener } from "../shared/names";
import { Listing } from "./Listing";
import type { CodeModel } from "./messages";

function Python({ model }: { model: CodeModel }) {
  const { text, bytes, abridged } = useTrait(model, "_script_shown");
  return (
    <div className="al-instrument">
      <div className="al-bar">
        <b>The pipeline as Python</b>
        <span className="al-spacer" />
        <CopyButton disabled={!text} text={() => ask(model, "python")}>
          Copy
        </CopyButton>
      </div>
      {abridged && (
        <div className="al-note">
          The copy has {formatBytes(bytes)}, since it holds the data, weights and labels that it
          cannot read from a file.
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

function KernelSource({ model }: { model: CodeModel }) {
  const kernel = useTrait(model, "_kernel");
  const steps = useTrait(model, "_steps");
  if (!kernel) return <Empty>Add an operator to see the source of its kernel here.</Empty>;
  const short = shortener(steps.map(({ node }) => node));
  const { step, name, remark, files, listing } = kernel;
  return (
    <div className="al-instrument">
      <div className="al-bar">
        <Swatch colour={steps[step]?.colour ?? ""} />
        <Select
          label="Step"
          value={step}
          options={[...steps.keys()]}
          text={(index) => `${index} ${short(steps[index]?.node ?? "")}`}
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

export function CodeView({ model }: { model: CodeModel }) {
  return (
    <section className="al-code" aria-label="Code">
      <Python model={model} />
      <KernelSource model={model} />
    </section>
  );
}
