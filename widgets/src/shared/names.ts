// Short forms of the long names that converters give layers.
import { headOf, shortName } from "./format";

function groupBy<T>(items: Iterable<T>, keysOf: (item: T) => string[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/** Few of a path's parts that no other path has all of. `holders` has the paths with each part. */
function tellingParts(path: string[], holders: Map<string, string[][]>): string[] {
  const chosen: string[] = [];
  let rivals: string[][] | undefined;
  while (!rivals || rivals.length > 1) {
    const among = (part: string) =>
      rivals?.filter((other) => other.includes(part)) ?? holders.get(part) ?? [];
    const [best] = path
      .map((part) => ({ part, left: among(part) }))
      .sort((a, b) => a.left.length - b.left.length);
    if (!best || best.left.length === rivals?.length) break;
    chosen.push(best.part);
    rivals = best.left;
  }
  return chosen;
}

/** Cuts the longest parts. A numbered one keeps its last words, and a word its beginning. */
function squeezed(parts: string[], most: number): string {
  const cut = (part: string, room: number) => {
    if (part.length <= room) return part;
    if (!/\d$/.test(part)) return `${part.slice(0, room - 1)}…`;
    return `…${part.slice(-room).replace(/^[^_]*_(?=\D)|^./, "")}`;
  };
  for (let room = most; room > 2; room--) {
    const text = parts.map((part) => cut(part, room)).join("/");
    if (text.length <= most) return text;
  }
  return shortName(parts.join("/"), most);
}

/**
 * A function that cuts any of `names` to at most `most` characters. It keeps the parts of a path
 * that tell it from the others, and no two of the names come out alike.
 */
export function shortener(names: Iterable<string>, most = 40): (name: string) => string {
  const all = new Set(names);
  const heads = groupBy(all, (name) => [headOf(name)]);
  const pathOf = (name: string) => {
    const telling = heads.get(headOf(name))?.length === 1 ? headOf(name) : name;
    return [...new Set(telling.split(/[/;]/).filter(Boolean))];
  };
  const paths = new Map(Array.from(all, (name) => [name, pathOf(name)]));
  const holders = groupBy(paths.values(), (path) => path);
  const rarity = (part: string) => holders.get(part)?.length ?? 0;

  function cut(path: string[]): string {
    const kept = new Set(tellingParts(path, holders));
    const keptParts = () => path.filter((part) => kept.has(part));
    for (const part of path.toSorted((a, b) => rarity(a) - rarity(b))) {
      if ([...kept, part].join("/").length <= most) kept.add(part);
    }
    return squeezed(keptParts(), most);
  }

  const taken = new Set([...all].filter((name) => name.length <= most));
  const short = new Map<string, string>();
  for (const [name, path] of paths) {
    if (name.length <= most) continue;
    const wanted = cut(path) || shortName(name, most);
    let text = wanted;
    for (let number = 2; taken.has(text); number++) {
      text = `${shortName(wanted, most - ` (${number})`.length)} (${number})`;
    }
    taken.add(text);
    short.set(name, text);
  }
  return (name) => short.get(name) ?? shortName(name, most);
}
