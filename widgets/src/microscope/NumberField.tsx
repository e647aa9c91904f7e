interface Props {
  label: string;
  value: number;
  onChange: (value: number) => void;
}

/** Takes effect on Enter or on leaving it, and then shows whatever Python made of that. */
export function NumberField({ label, value, onChange }: Props) {
  function commit(input: HTMLInputElement) {
    const typed = input.valueAsNumber;
    input.value = String(value);
    if (Number.isFinite(typed) && typed !== value) onChange(typed);
  }
  return (
    <input
      key={value}
      className="al-input al-scope-number"
      type="number"
      aria-label={label}
      title={label}
      defaultValue={value}
      onBlur={(event) => commit(event.currentTarget)}
      onKeyDown={(event) => event.key === "Enter" && commit(event.currentTarget)}
    />
  );
}
