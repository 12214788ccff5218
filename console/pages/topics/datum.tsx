// A record's key, value or header, as text.
import type { ReactNode } from "react";
import type { Datum } from "../../../src/http/shapes/records.ts";
import { Code } from "../../ui/code.tsx";
import { bytes, clipped } from "../../ui/format.ts";
import { Badge, Notice } from "../../ui/states.tsx";

const FORMATS = {
  json: "JSON",
  text: "Text",
  binary: "Binary",
  avro: "Avro",
  protobuf: "Protobuf",
  "json-schema": "JSON Schema",
};
const MAX_DUMP_BYTES = 3072;

/** The first characters of base64 that hold `length` bytes, as a character for each byte. */
const firstBytes = (base64: string, length: number): string => atob(base64.slice(0, Math.ceil(length / 3) * 4));
const hex = (raw: string): string =>
  Array.from(raw, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join(" ");

function dump(base64: string): string {
  const lines = firstBytes(base64, MAX_DUMP_BYTES).match(/.{1,16}/gs) ?? [];
  return lines
    .map(
      (raw, line) =>
        `${(16 * line).toString(16).padStart(4, "0")}  ${hex(raw).padEnd(47)}  ${raw.replace(/[^ -~]/g, ".")}`,
    )
    .join("\n");
}

/** For one line of a table. */
export function Glimpse({ datum, length }: { datum: Datum | null; length: number }): ReactNode {
  if (datum === null) return <span className="muted">null</span>;
  if (datum.bytes === 0) return <span className="muted">empty</span>;
  const { format, text } = datum;
  return (
    <>
      {format !== "json" && format !== "text" && (
        <>
          <Badge>{FORMATS[format]}</Badge>{" "}
        </>
      )}
      {clipped(format === "binary" ? hex(firstBytes(text, length)) : text, length)}
    </>
  );
}

export function DatumSection({
  title,
  datum,
  action,
}: {
  title: string;
  datum: Datum | null;
  action?: ReactNode;
}): ReactNode {
  if (datum === null)
    return (
      <h3>
        {title} <Badge>null</Badge>
      </h3>
    );
  const { format, text, schemaId, problem } = datum;
  const isCut = datum.isCut || (format === "binary" && datum.bytes > MAX_DUMP_BYTES);
  return (
    <>
      <div className="row">
        <h3>{title}</h3>
        <Badge>{FORMATS[format]}</Badge>
        {schemaId !== undefined && <Badge>Schema {schemaId}</Badge>}
        <small>
          {bytes(datum.bytes)}
          {isCut && ", of which this is the beginning"}
        </small>
        {action}
      </div>
      {problem && <Notice tone="warn">{problem}</Notice>}
      <Code
        label={title.toLowerCase()}
        text={format === "binary" ? dump(text) : text}
        isJson={format !== "binary" && format !== "text"}
      />
    </>
  );
}
