// Java's date patterns, which Spark's options use, as regular expressions with named groups.

export interface DatePattern {
  readonly expression: RegExp;
  readonly isDayFirst: boolean;
}

export const ZONE = String.raw`(?<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)`;

function groupOf(letters: string): string | undefined {
  const { length } = letters;
  switch (letters.charAt(0)) {
    case "y":
    case "u":
      return String.raw`(?<year>\d{${length === 2 ? 2 : 4}})`;
    case "M":
      return length > 2 ? "(?<month>[a-z]{3,9})" : String.raw`(?<month>\d\d?)`;
    case "d":
      return String.raw`(?<day>\d\d?)`;
    case "H":
    case "h":
      return String.raw`(?<hour>\d\d?)`;
    case "m":
      return String.raw`(?<minute>\d\d)`;
    case "s":
      return String.raw`(?<second>\d\d)`;
    case "S":
      return String.raw`(?<fraction>\d{1,9})`;
    case "a":
      return "(?<half>[ap]m)";
    case "E":
      return "[a-z]{3,9}";
    default:
      return /^[XxZ]/.test(letters) ? ZONE : undefined;
  }
}

/** `undefined` if it has a letter that is not supported, has one twice, or lacks a part of the date. */
export function datePattern(text: string): DatePattern | undefined {
  const parts = (text.match(/'[^']*'|([a-zA-Z])\1*|[^]/g) ?? []).map((token) => {
    if (/^[a-z]/i.test(token)) return groupOf(token);
    if (token === "[" || token === "]") return token === "[" ? "(?:" : ")?";
    return token.replace(/^'(.+)'$/, "$1").replace(/[^\w\s]/g, "\\$&");
  });
  const source = parts.join("");
  const [year = -1, month = -1, day = -1] = ["<year>", "<month>", "<day>"].map((group) => source.indexOf(group));
  if (parts.includes(undefined) || Math.min(year, month, day) < 0) return undefined;
  try {
    return { expression: new RegExp(`^${source}$`, "i"), isDayFirst: day < month };
  } catch {
    return undefined;
  }
}
