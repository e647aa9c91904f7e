import "./counted.css";
import { useMemo } from "react";
import { send } from "../shared/connection";
import { Button, Segments, Swatch } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { Figure, formatCount, Readout } from "../shared/instrument";
import { shortener } from "../shared/names";
import type { Counts, ProfileModel } from "./messages";
import { isChosen, largest, type Step } from "./times";

const LONGEST_NAME = 40;

interface Props {
  model: ProfileModel;
  steps: Step[];
  counts: Counts;
  order: string;
  onOrder: (order: string) => void;
}

/** An emulated run: each step's exact instructions, beside the range of its estimated time. */
export function Counted({ model, steps, counts, order, onOrder }: Props) {
  const selected = useTrait(model, "_selected");
  const short = useMemo(
    () =>
      shortener(
        steps.map(({ node }) => node),
        LONGEST_NAME,
      ),
    [steps],
  );
  const rows = steps.flatMap((step, index) => {
    const count = counts.steps[index];
    return count?.instructions ? [{ step, index, ...count }] : [];
  });
  if (order !== "all") rows.sort((a, b) => b.high - a.high);
  const most = largest(rows.map((row) => row.instructions));
  const longest = largest(rows.map((row) => row.high));
  const chosen = rows.find((row) => isChosen(row.step, selected));
  return (
    <>
      <div className="al-bar">
        <Figure label={counts.not_run ? "estimate of the part that ran" : "estimate"}>
          {counts.estimate}
        </Figure>
        <Figure label="instructions">{formatCount(counts.instructions)}</Figure>
        <span className="al-setting">for {counts.setting}</span>
        <span className="al-tools">
          <Segments
            label="Order of the steps"
            value={order === "all" ? order : "slowest"}
            options={["slowest", "all"]}
            text={(each) => (each === "all" ? "in order" : "slowest first")}
            onChange={onOrder}
          />
        </span>
      </div>
      {counts.not_run && (
        <div className="al-note" role="note">
          These figures leave out {counts.not_run}.
        </div>
      )}
      <section className="al-counted" aria-label="Instructions by step">
        <header>
          <span>Step</span>
          <span className="al-counted-kernel">Kernel</span>
          <span className="al-counted-wide">Instructions, exact</span>
          <span className="al-counted-wide">Time, estimated</span>
        </header>
        {rows.map(({ step, index, instructions, low, high, estimate }) => (
          <Button
            key={index}
            title={step.node}
            pressed={index === chosen?.index}
            onClick={() => send(model, "select", { tensor: step.tensor })}
          >
            <span className="al-ellipsis">
              <Swatch colour={step.colour} /> {short(step.node)}
            </span>
            <span className="al-counted-kernel al-ellipsis al-muted">{step.kernel}</span>
            <b>{formatCount(instructions)}</b>
            <span className="al-counted-bar">
              <i style={{ background: step.colour, flex: instructions / most }} />
            </span>
            <span className="al-counted-number">{estimate}</span>
            <span className="al-counted-bar" style={{ color: step.colour }}>
              <i className="al-at-least" style={{ flex: low / longest }} />
              <i className="al-at-most" style={{ flex: (high - low) / longest }} />
            </span>
          </Button>
        ))}
      </section>
      <Readout>
        {chosen ? (
          <>
            <b>{short(chosen.step.node)}</b>
            <span>{chosen.step.kernel}</span>
            <Figure label="modelled cycles an instruction, if no load misses">
              {(chosen.cycles / chosen.instructions).toFixed(2)}
            </Figure>
          </>
        ) : (
          `Nothing was timed: a model of the core gives the ranges. The executor adds ${formatCount(counts.executor)} instructions.`
        )}
      </Readout>
    </>
  );
}
