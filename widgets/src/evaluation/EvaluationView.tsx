import { send } from "../shared/connection";
import { Embedded } from "../shared/frame";
import { useTrait } from "../shared/hooks";
import { Figure, plural } from "../shared/instrument";
import { Mistakes } from "./Mistakes";
import type { EvaluationModel } from "./messages";

export function EvaluationView({ model }: { model: EvaluationModel }) {
  const { samples, figures, notes } = useTrait(model, "_summary");
  const mistakes = useTrait(model, "_mistakes");
  const opened = useTrait(model, "_opened");
  return (
    <>
      <section className="al-instrument al-evaluation" aria-label="Evaluation">
        <div className="al-bar">
          {figures.map(([label, text]) => (
            <Figure key={label} label={label}>
              {text}
            </Figure>
          ))}
          <span className="al-spacer" />
          <span className="al-muted">{plural(samples, "sample")}</span>
        </div>
        {notes.length > 0 && (
          <div className="al-note" role="note">
            {notes.join(" ")}
          </div>
        )}
        <Mistakes
          mistakes={mistakes}
          opened={opened?.case}
          onOpen={(index) => send(model, "open_case", { index })}
        />
      </section>
      {opened && <Embedded model={model} id={opened.lab} />}
    </>
  );
}
