import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "../shared/controls";
import type { IconName } from "../shared/icons";

interface Props {
  icon: IconName;
  label: string;
  children: (close: () => void) => ReactNode;
}

/** A toolbar button with a panel under it, which Escape or a click elsewhere closes. */
export function Menu({ icon, label, children }: Props) {
  const [open, setOpen] = useState(false);
  const menu = useRef<HTMLDivElement>(null);
  const button = useRef<HTMLButtonElement>(null);

  function close() {
    setOpen(false);
    button.current?.focus();
  }

  useEffect(() => {
    const closeIfOutside = (event: Event) => {
      if (!menu.current?.contains(event.target as Node)) setOpen(false);
    };
    document.addEventListener("pointerdown", closeIfOutside, true);
    document.addEventListener("focusin", closeIfOutside, true);
    return () => {
      document.removeEventListener("pointerdown", closeIfOutside, true);
      document.removeEventListener("focusin", closeIfOutside, true);
    };
  }, []);

  const closeOnEscape = (event: { key: string }) => event.key === "Escape" && close();
  return (
    <div className="al-menu" ref={menu}>
      <Button
        ref={button}
        icon={icon}
        title={label}
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        onKeyDown={closeOnEscape}
      >
        {label}
      </Button>
      {open && (
        <div role="dialog" aria-label={label} tabIndex={-1} onKeyDown={closeOnEscape}>
          {children(close)}
        </div>
      )}
    </div>
  );
}
