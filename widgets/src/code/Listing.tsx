// biome-ignore-all lint/suspicious/noArrayIndexKey: lines may repeat, and hold no state
import { useLayoutEffect, useMemo, useRef } from "react";

const STRING = String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')`;
const NUMBER = String.raw`(?<number>\b\d[\w.]*)`;
const words = (list: string) => String.raw`\b(?:${list.replaceAll(" ", "|")})\b`;
const C_WORDS = words(
  "bool break case const continue default do double else enum float for if inline int kernel " +
    "return sizeof static struct switch typedef union void while",
);
const PYTHON_WORDS = words("as def else False for from if import in None return True with");

const TOKENS = {
  c: new RegExp(
    String.raw`(?<comment>//.*)|${STRING}|(?<meta>^\s*#\s*\w+)|(?<keyword>${C_WORDS})|${NUMBER}`,
    "g",
  ),
  python: new RegExp(
    String.raw`(?<comment>#.*)|${STRING}|(?<keyword>${PYTHON_WORDS})|${NUMBER}|(?<property>(?<=\.)\w+(?=\())`,
    "g",
  ),
};

export type Language = keyof typeof TOKENS;

function coloured(line: string, language: Language) {
  let end = 0;
  const parts = [...line.matchAll(TOKENS[language])].flatMap((match) => {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text !== undefined)?.[0];
    const before = line.slice(end, match.index);
    end = match.index + match[0].length;
    return [
      before,
      <span key={match.index} data-token={kind}>
        {match[0]}
      </span>,
    ];
  });
  return [...parts, line.slice(end), "\n"];
}

interface Props {
  label: string;
  text: string;
  language: Language;
  /** The line to mark and to scroll to, from 1. */
  line?: number;
  /** The number of the text's first line. */
  firstLine?: number;
}

/** Source code with numbered lines, in JupyterLab's own colours. */
export function Listing({ label, text, language, line, firstLine = 1 }: Props) {
  const frame = useRef<HTMLElement>(null);
  const lines = useMemo(
    () =>
      text
        .trimEnd()
        .split("\n")
        .map((source, index) => <div key={index}>{coloured(source, language)}</div>),
    [text, language],
  );
  useLayoutEffect(() => {
    const box = frame.current;
    const index = (line ?? 0) - firstLine;
    const marked = lines[index] && (box?.firstElementChild?.children[index] as HTMLElement);
    if (!box || !marked) return;
    marked.dataset.marked = "true";
    // A line that is well in view stays where it is, so that stepping does not shake the text.
    const top = marked.offsetTop - box.scrollTop;
    if (top < 16 || top > box.clientHeight / 2 + 32) box.scrollTo(0, marked.offsetTop - 48);
    return () => marked.removeAttribute("data-marked");
  }, [lines, line, firstLine]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <section className="al-listing al-mono" aria-label={label} tabIndex={0} ref={frame}>
      <div style={{ counterReset: `line ${firstLine - 1}` }}>{lines}</div>
    </section>
  );
}
