import type { ComponentProps, KeyboardEvent, ReactNode } from "react";
import { Icon, type IconName } from "./icons";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: IconName;
  /** Makes it a toggle. */
  pressed?: boolean;
}

/** A button with no text is named by its `title`. */
export function Button({ icon, pressed, children, className = "", ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`al-button ${className}`}
      aria-pressed={pressed}
      aria-label={children ? undefined : rest.title}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: readonly T[];
  onChange: (value: T) => void;
  text?: (value: T) => string;
}

/** `onReach` comes with the pointer or the focus, before it opens. */
export function Select<T>(props: ChoiceProps<T> & { onReach?: () => void }) {
  const { label, value, options, onChange, onReach, text = String } = props;
  return (
    <select
      className="al-select"
      aria-label={label}
      title={label}
      onPointerEnter={onReach}
      onFocus={onReach}
      value={options.indexOf(value)}
      onChange={(event) => onChange(options[Number(event.target.value)] as T)}
    >
      {options.map((option, index) => (
        <option key={String(option)} value={index}>
          {text(option)}
        </option>
      ))}
    </select>
  );
}

/** A few choices, side by side. */
export function Segments<T>({ label, value, options, onChange, text = String }: ChoiceProps<T>) {
  return (
    <fieldset className="al-segments" aria-label={label}>
      {options.map((option) => (
        <Button key={String(option)} pressed={option === value} onClick={() => onChange(option)}>
          {text(option)}
        </Button>
      ))}
    </fieldset>
  );
}

export function Tabs<T>({ label, value, options, onChange, text = String }: ChoiceProps<T>) {
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (options.indexOf(value) + step + options.length) % options.length;
    onChange(options[index] as T);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }
  return (
    <div className="al-tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {options.map((option) => (
        <button
          key={String(option)}
          type="button"
          role="tab"
          aria-selected={option === value}
          tabIndex={option === value ? 0 : -1}
          onClick={() => onChange(option)}
        >
          {text(option)}
        </button>
      ))}
    </div>
  );
}

/** A tensor's colour, to stand before its name. */
export function Swatch({ colour }: { colour: string }) {
  return <span className="al-swatch" style={{ background: colour }} />;
}

/** What a view shows while it has nothing to draw: say what to do next. */
export function Empty({ children }: { children: ReactNode }) {
  return <div className="al-empty">{children}</div>;
}
