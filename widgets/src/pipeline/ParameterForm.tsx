import { type KeyboardEvent, useState } from "react";
import { Button, Select } from "../shared/controls";
import { parseMatrix, writeMatrix } from "./matrix";
import type { Parameter } from "./messages";
import { sliderOf } from "./slider";

export type Setting = Parameter["default"];

/** `moving` is true while a slider is held: more values will follow. */
type Change = (value: Setting, moving: boolean) => Promise<unknown>;

const MAX_ROWS = 9;
const EXPLICIT = "sides";

/** The lowest and the highest value that the node reads, if they are known. */
type Levels = [number, number] | undefined;

interface FieldProps {
  parameter: Parameter;
  value: Setting;
  levels: Levels;
  onChange: Change;
}

function written(value: Setting, { kind }: Parameter): string {
  if (value === null) return "";
  if (kind === "matrix") return writeMatrix(value);
  if (Array.isArray(value)) return value.flat().join(kind === "size" ? " × " : ", ");
  return typeof value === "number" && kind === "number" ? shortest(value) : String(value);
}

/** A model's float32 1e-8 is 9.99999993922529e-9, of which a field would show only 9.999. */
function shortest(value: number): string {
  for (let digits = 1; digits <= 6 && !Number.isInteger(value); digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

/** Text that is not a number goes to Python as it is, which says what is allowed. */
function parsed(text: string, { kind }: Parameter): Setting {
  if (kind === "text") return text;
  if (text.trim() === "") return null;
  if (kind === "matrix") return parseMatrix(text);
  const numbers = text
    .split(/[\s,;x×()[\]]+/)
    .filter(Boolean)
    .map(Number);
  if (!numbers.every(Number.isFinite)) return text;
  if (kind === "padding" && numbers.length === 4) return [numbers.slice(0, 2), numbers.slice(2)];
  const single = ["number", "integer", "padding"].includes(kind) && numbers.length === 1;
  return single ? Number(numbers[0]) : numbers;
}

function TextField({ parameter, value, onChange }: FieldProps) {
  const [typed, setTyped] = useState<string | null>(null);
  async function commit() {
    if (typed === null) return;
    await onChange(parsed(typed, parameter), false);
    setTyped((now) => (now === typed ? null : now));
  }
  const text = typed ?? written(value, parameter);
  const shared = {
    className: "al-input",
    "aria-label": parameter.name,
    placeholder: parameter.kind === "size" ? "H × W" : "none",
    spellCheck: false,
    value: text,
    onChange: (event: { target: { value: string } }) => setTyped(event.target.value),
    onBlur: commit,
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key === "Escape") setTyped(null);
      if (event.key !== "Enter") return;
      event.preventDefault();
      // Leaving the field commits it, and gives Ctrl+Z and Delete back to the pipeline.
      event.currentTarget.closest<HTMLElement>(".al-field")?.focus();
    },
  };
  if (parameter.kind === "padding") {
    return (
      <input {...shared} aria-label={`${parameter.name} sides`} title="top, bottom, left, right" />
    );
  }
  if (parameter.kind !== "matrix") return <input {...shared} />;
  return (
    <textarea
      {...shared}
      title="A row on each line. A semicolon starts a new one, and Enter applies them."
      placeholder={parameter.suggested ? `none, or:\n${writeMatrix(parameter.suggested)}` : ""}
      wrap="off"
      rows={Math.min(text ? text.split("\n").length : 4, MAX_ROWS)}
    />
  );
}

function NumberField({ parameter, value, levels, onChange }: FieldProps) {
  // The thumb follows the hand, not Python's answers, which lag behind it.
  const [held, setHeld] = useState<number | null>(null);
  const { low, high, step } = sliderOf(parameter, levels);
  const shown = held ?? value;
  async function release() {
    if (held === null) return;
    await onChange(held, false);
    setHeld((now) => (now === held ? null : now));
  }
  return (
    <>
      <input
        type="range"
        aria-label={`${parameter.name} slider`}
        data-unset={shown === null}
        min={low}
        max={high}
        step={step}
        value={Number(shown ?? parameter.suggested ?? low)}
        onChange={(event) => {
          setHeld(event.target.valueAsNumber);
          onChange(event.target.valueAsNumber, true);
        }}
        onPointerUp={release}
        onKeyUp={release}
        onBlur={release}
      />
      <TextField {...{ parameter, levels, onChange }} value={shown} />
    </>
  );
}

/** A rule by name, or a number for each side. */
function PaddingField(props: FieldProps) {
  const { parameter, value, onChange } = props;
  const named = typeof value === "string";
  return (
    <>
      <Select
        label={parameter.name}
        value={named ? value : EXPLICIT}
        options={[...(parameter.choices ?? []).map(String), EXPLICIT]}
        onChange={(choice) => onChange(choice === EXPLICIT ? 0 : choice, false)}
      />
      {!named && <TextField {...props} />}
    </>
  );
}

function Field(props: FieldProps) {
  const { parameter, value, onChange } = props;
  if (parameter.kind === "padding") return <PaddingField {...props} />;
  if (parameter.kind === "number" || parameter.kind === "integer") {
    return <NumberField {...props} />;
  }
  if (parameter.kind !== "choice") return <TextField {...props} />;
  return (
    <Select<Setting>
      label={parameter.name}
      value={value}
      options={[...(parameter.optional ? [null] : []), ...(parameter.choices ?? [])]}
      text={(choice) => String(choice ?? "none")}
      onChange={(choice) => onChange(choice, false)}
    />
  );
}

interface Props {
  parameters: Parameter[];
  values: Record<string, Setting>;
  levels?: Levels;
  onChange: (name: string, value: Setting, moving: boolean) => Promise<unknown>;
}

/** A row for each parameter, chosen by its kind alone. */
export function ParameterForm({ parameters, values, levels, onChange }: Props) {
  return parameters.map((parameter) => {
    const { name, optional } = parameter;
    const value = values[name] ?? null;
    return (
      <div className="al-field" key={name} data-kind={parameter.kind} tabIndex={-1}>
        <span className="al-ellipsis" title={name}>
          {name}
          {optional && value !== null && parameter.default === null && (
            <Button
              icon="close"
              title={`Unset ${name}`}
              onClick={() => onChange(name, null, false)}
            />
          )}
        </span>
        <Field
          parameter={parameter}
          value={value}
          levels={levels}
          onChange={(value, moving) => onChange(name, value, moving)}
        />
      </div>
    );
  });
}
