// One JAAS login entry, read as Kafka reads it: with Java's StreamTokenizer.

export interface JaasEntry {
  readonly module: string;
  readonly settings: ReadonlyMap<string, string>;
}

// A comment (Java starts one at any slash), a quoted string (which a line end also closes), a word, or one character.
const TOKEN = /\/\*[^]*?\*\/|\/.*|(["'])((?:\\[^]|(?!\1)[^\\\r\n])*)\1?|([\w$.\u00a0-\uffff-]+)|[^\0- ]/g;
const ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** `undefined` if it is not `MODULE FLAG name=value ...;`. The semicolon, which Kafka insists on, may be left out. */
export function parseJaas(text: string): JaasEntry | undefined {
  const tokens = [...text.matchAll(TOKEN)]
    .filter(([all]) => !all.startsWith("/"))
    .map(([all, , quoted, word]) => ({ all, value: quoted === undefined ? word : unescaped(quoted) }));
  if (tokens.at(-1)?.all === ";") tokens.pop();

  const [module, flag, ...rest] = tokens;
  if (module?.value === undefined || !/^(required|requisite|sufficient|optional)$/i.test(flag?.all ?? ""))
    return undefined;
  const settings = new Map<string, string>();
  for (let at = 0; at < rest.length; at += 3) {
    const [name, equals, value] = rest.slice(at, at + 3);
    if (name?.value === undefined || equals?.all !== "=" || value?.value === undefined) return undefined;
    settings.set(name.value, value.value);
  }
  return { module: module.value, settings };
}

function unescaped(quoted: string): string {
  return quoted.replace(/\\(?:([0-3][0-7]{2}|[0-7]{1,2})|([^]))/g, (_, octal: string | undefined, other: string) =>
    octal === undefined ? (ESCAPES[other] ?? other) : String.fromCharCode(Number.parseInt(octal, 8)),
  );
}
