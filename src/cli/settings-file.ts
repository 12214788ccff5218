import { readFile } from "node:fs/promises";
import { isAlias, isMap, isScalar, LineCounter, type ParsedNode, parseDocument } from "yaml";
import { messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";

export interface FileEntry {
  /** The path of keys, joined by dots. */
  readonly key: string;
  /** Empty where the file gives none. */
  readonly value: string;
  readonly place: string;
}

/** Reads a YAML file as a flat list of keys and text values. No error quotes the file, which may hold secrets. */
export async function readSettingsFile(path: string): Promise<FileEntry[]> {
  const saved = await readFile(path, "utf8").catch((cause: unknown) => {
    throw new UserError(`Cannot read the settings file ${path}: ${messageOf(cause)}`, "Check the path after --config.");
  });
  if (/[\0\uFFFD]/.test(saved)) throw new UserError(`${path} is not UTF-8 text.`, "Save it as UTF-8.");
  const source = saved.replace(/\r\n?/g, "\n");

  const lineCounter = new LineCounter();
  const placeOf = (offset: number): string => `${path}, line ${lineCounter.linePos(offset).line}`;
  // The failsafe schema leaves scalars as typed, so that a namespace of 007 does not become 7.
  const document = parseDocument(source, { schema: "failsafe", customTags: ["null"], lineCounter });
  // YAML that is copied from a web page has them, and they are not spaces to the parser.
  const noBreak = /^ *([\w.-]+:? ?)?\u00a0/m.exec(source);
  if (noBreak) {
    throw new UserError(`There is a no-break space (${placeOf(noBreak.index)}).`, "Type ordinary spaces in its place.");
  }
  const [fault] = [...document.errors, ...document.warnings];
  if (fault !== undefined) {
    throw new UserError(
      `The YAML is not valid (${placeOf(fault.pos[0])}): ${fault.code.toLowerCase().replaceAll("_", " ")}.`,
      "Indent with spaces, give each key once, and put quotes around a value that has punctuation.",
    );
  }

  function entriesOf(written: ParsedNode | null, keys: string[], place: string): FileEntry[] {
    const node = isAlias(written) ? written.resolve(document) : written;
    // In {text}, YAML sees a key with no value, and an error about that key would show the text.
    if (isMap(written) && written.items.every(({ value }) => value !== null)) {
      return written.items.flatMap(({ key, value }) => entriesOf(value, [...keys, String(key)], placeOf(key.range[0])));
    }
    if (node === null || (isScalar(node) && node.value === null)) {
      return keys.length === 0 ? [] : [{ key: keys.join("."), value: "", place }];
    }
    if (isScalar(node) && keys.length > 0) return [{ key: keys.join("."), value: String(node.value), place }];
    throw new UserError(
      `Expected a key with a single value (${place}).`,
      'Write each setting as "key: value", with a space after the colon, and quote a value that starts with [, { or *.',
    );
  }
  return entriesOf(document.contents, [], path);
}
