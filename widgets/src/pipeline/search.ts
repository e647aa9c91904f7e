// Finds operators by what people call them.
import type { Operator } from "./messages";

/** One spelling, so that "grey" finds "gray" and "normalise" finds "normalize". */
function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/gr[ae]y(scale)?/g, "gray")
    .replaceAll("colour", "color")
    .replace(/is(e|ation)/g, "iz$1");
}

/**
 * Those whose name matches; failing that, a choice of a parameter; failing that, any text.
 * Names that start with the query come first, since Enter takes the first.
 */
export function search<T extends Operator>(operators: T[], query: string): T[] {
  const words = plain(query).split(/\s+/);
  const choices = ({ parameters }: T) => parameters.flatMap((each) => each.choices ?? []).join(" ");
  const texts: ((operator: T) => string)[] = [
    (each) => each.name,
    (each) => `${each.name} ${choices(each)}`,
    (each) => `${each.name} ${choices(each)} ${each.family} ${each.summary}`,
  ];
  const matching = texts.map((textOf) =>
    operators.filter((each) => words.every((word) => plain(textOf(each)).includes(word))),
  );
  const leads = (each: T) => Number(plain(each.name).startsWith(words[0] ?? ""));
  return (matching.find((found) => found.length > 0) ?? []).sort((a, b) => leads(b) - leads(a));
}
