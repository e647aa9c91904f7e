import "./instrument.css";
import type { ReactNode } from "react";

/** A label and its reading. */
export function Figure({ label, children }: { label: string; children: ReactNode }) {
  return (
    <span className="al-figure">
      {label} <b>{children}</b>
    </span>
  );
}

/** The line under a view that describes what the pointer or the keyboard is on. */
export function Readout({ children }: { children: ReactNode }) {
  return <output className="al-readout">{children}</output>;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

export function formatAddress(address: number): string {
  return `0x${address.toString(16)}`;
}
