// Short forms of the long names that converters give layers.

/** A model's name for a tensor may list all that was fused into it. The first part's end says most. */
function tail(name: string, most: number): string {
  if (name.length <= most) return name;
  const first = name.split(";")[0] || name;
  const copy = /#\d+$/.test(first) ? "" : (/#\d+$/.exec(name)?.[0] ?? "");
  const room = most - copy.length;
  return (first.length > room ? `…${first.slice(1 - room)}` : first) + copy;
}

/** The first `count` of the rarest parts of a path, in their order, with "…" for those between. */
function keep(parts: string[], rarestFirst: number[], count: number): string {
  const kept = rarestFirst.slice(0, count).sort((a, b) => a - b);
  const gaps = kept.map((at, n) => (n === 0 ? "" : at === (kept[n - 1] ?? 0) + 1 ? "/" : "/…/"));
  return kept.map((at, n) => `${gaps[n]}${parts[at]}`).join("");
}

/**
 * A function that cuts any of `names` to at most `most` characters. It keeps the parts of a path
 * that the fewest other names have, and no two of the names come out alike.
 */
export function shortener(names: Iterable<string>, most = 40): (name: string) => string {
  const paths = new Map(
    Array.from(names, (name) => [name, [...new Set(name.split(/[/;]/).filter(Boolean))]]),
  );
  const uses = new Map<string, number>();
  for (const part of [...paths.values()].flat()) uses.set(part, (uses.get(part) ?? 0) + 1);

  function cut(name: string, all: string[]): string {
    const rarity = (part = "") => uses.get(part) ?? 0;
    // What follows a semicolon was fused in, and is needed only if the rest is ambiguous.
    const own = [...new Set(name.split(";")[0]?.split("/").filter(Boolean))];
    const parts = heads.get(name.split(";")[0] ?? "") === 1 && own.length ? own : all;
    const order = [...parts.keys()].sort((a, b) => rarity(parts[a]) - rarity(parts[b]) || b - a);
    let count = parts.length;
    while (count > 1 && keep(parts, order, count).length > most) count--;
    return tail(keep(parts, order, count) || name, most);
  }

  const heads = new Map<string, number>();
  for (const name of paths.keys()) {
    const [head = ""] = name.split(";");
    heads.set(head, (heads.get(head) ?? 0) + 1);
  }
  const taken = new Set([...paths.keys()].filter((name) => name.length <= most));
  const short = new Map<string, string>();
  for (const [name, parts] of paths) {
    if (name.length <= most) continue;
    const wanted = cut(name, parts);
    let text = wanted;
    for (let number = 2; taken.has(text); number++) {
      text = `${tail(wanted, most - ` (${number})`.length)} (${number})`;
    }
    taken.add(text);
    short.set(name, text);
  }
  return (name) => short.get(name) ?? tail(name, most);
}
