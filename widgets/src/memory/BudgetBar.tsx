// The field for a budget, a gauge of the working bytes against it, and the verdict.

import { useEffect, useState } from "react";
import { ask, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { Figure, formatCount } from "../shared/instrument";
import type { Scene } from "./ArenaChart";
import type { Budget, MemoryModel } from "./messages";

function Gauge({ parts, limit, total }: Pick<Budget, "parts"> & { limit: number; total: number }) {
  const share = (bytes: number) => `${(100 * bytes) / Math.max(total, limit)}%`;
  return (
    <span className="al-gauge" aria-hidden="true">
      {parts.map(([name, bytes]) => (
        <span key={name} data-part={name} style={{ width: share(bytes) }} />
      ))}
      <i data-fits={total <= limit} style={{ left: share(limit) }} />
    </span>
  );
}

export function BudgetBar(props: { model: MemoryModel; budget: Budget; scene: Scene }) {
  const { model, budget, scene } = props;
  const { text, needs, setting, parts, verdict, is_export } = budget;
  const [typed, setTyped] = useState(text);
  const [problem, setProblem] = useState("");
  useEffect(() => {
    setTyped(text);
    setProblem("");
  }, [text]);
  const submit = () =>
    ask(model, "budget", { text: typed }).then((wrong) => setProblem(wrong ?? ""));

  const total = parts.reduce((sum, [, bytes]) => sum + bytes, 0);
  const sum = parts.map(([name, bytes]) => `${name}: ${formatCount(bytes)} B`).join("\n");
  const breakers = verdict?.breakers.map(({ name }) => name) ?? [];
  const next = breakers[(breakers.indexOf(scene.selected ?? "") + 1) % breakers.length] ?? null;
  return (
    <>
      <fieldset className="al-budget" aria-label="Working bytes" title={sum}>
        {!problem && <Figure label={is_export ? "export's RAM" : "needs"}>{needs}</Figure>}
        {!problem && setting && <span className="al-setting">on {setting}</span>}
        {!problem && verdict && (
          <>
            <Gauge parts={parts} limit={verdict.budget} total={total} />
            {verdict.spare < 0 ? (
              <Button
                className="al-verdict"
                title="Go to each tensor that breaks the budget"
                onClick={() => scene.onSelect(next)}
              >
                ✕ {verdict.summary}
              </Button>
            ) : (
              <span className="al-verdict" data-outcome={verdict.outcome}>
                {verdict.outcome === "fits" ? "✓" : "?"} {verdict.summary}
              </span>
            )}
          </>
        )}
        {problem && (
          <span className="al-warning al-ellipsis" role="alert" title={problem}>
            {problem}
          </span>
        )}
      </fieldset>
      <label className="al-muted al-budget-field">
        budget
        <input
          className="al-input"
          title="Such as 512 kB, 1.5 MB or 256 KiB. A kB is 1,000 bytes and a KiB 1,024."
          placeholder="none"
          spellCheck={false}
          aria-invalid={problem !== ""}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onBlur={() => (typed === text ? setProblem("") : submit())}
          onKeyDown={(event) => {
            if (event.key === "Enter") submit();
            if (event.key === "Escape") {
              setTyped(text);
              setProblem("");
            }
          }}
        />
      </label>
    </>
  );
}

/** What the figure leaves out, what takes the bytes, and the settings that were found to fit. */
export function Advice({ model, budget }: { model: MemoryModel; budget: Budget }) {
  const { verdict, caveat, remedies, can_apply } = budget;
  const text = verdict?.reason || caveat;
  if (!text) return null;
  return (
    <section className="al-note al-budget-advice" aria-label="Advice">
      <span>{text}</span>
      {remedies === null && <span className="al-muted">Compiling other settings…</span>}
      <span className="al-remedies">
        {remedies?.[0] && (
          <b>{remedies[0].fits ? "It fits with" : "No setting fits. The nearest is"}</b>
        )}
        {remedies?.map(({ text, working_bytes }) => {
          const label = `${text}: ${formatBytes(working_bytes)}`;
          return can_apply ? (
            <Button
              key={text}
              title="Use these settings"
              onClick={() => send(model, "remedy", { text })}
            >
              {label}
            </Button>
          ) : (
            <span key={text} className="al-remedy">
              {label}
            </span>
          );
        })}
      </span>
    </section>
  );
}
