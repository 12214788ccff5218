import { type ReactNode, useState } from "react";
import type { Position } from "../../src/http/shapes/parts.ts";
import { Field, type Values } from "./controls.tsx";

/** Chooses a place in a topic. The first of `kinds` is the default. */
export function PositionFields({
  label,
  kinds,
}: {
  label: string;
  kinds: Readonly<Record<Position["kind"], string>>;
}): ReactNode {
  const [kind, setKind] = useState(Object.keys(kinds)[0]);
  return (
    <>
      <Field label={label}>
        <select name="kind" value={kind} onChange={({ target }) => setKind(target.value)}>
          {Object.entries(kinds).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      </Field>
      {kind === "offset" && (
        <Field label="Offset">
          <input name="offset" type="number" min={0} required />
        </Field>
      )}
      {kind === "time" && (
        <Field label="Local time">
          <input name="time" type="datetime-local" step={1} min="1970-01-02T00:00" required />
        </Field>
      )}
    </>
  );
}

export function positionIn(values: Values): Position {
  const kind = values("kind") as Position["kind"];
  if (kind === "offset") return { kind, offset: Number(values("offset")) };
  return kind === "time" ? { kind, timeMs: new Date(values("time")).getTime() } : { kind };
}
