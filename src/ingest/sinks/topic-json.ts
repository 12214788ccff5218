// Rows as JSON text. DuckDB's own to_json rounds some decimals, and writes NaN and bytes as no JSON reader takes them.
import { quoteName, quoteText, valueText } from "../../delta/duck-text.ts";
import { type DataType, decimalOf, type StructField } from "../../delta/schema.ts";

/** SQL for the columns as a JSON object. In a key 1.50 is 1.5 and 2.0 is 2, so that a wider type keeps the same keys. */
export function jsonObjectSql(columns: readonly StructField[], { isKey = false } = {}): string {
  function objectOf(fields: readonly StructField[], prefix: string, depth: number): string {
    const members = fields.flatMap(({ name, type }, index) => [
      quoteText(`${index > 0 ? "," : ""}${JSON.stringify(name)}:`),
      jsonOf(prefix + quoteName(name), type, depth),
    ]);
    return `concat(${["'{'", ...members, "'}'"].join(", ")})`;
  }

  function jsonOf(sql: string, type: DataType, depth: number): string {
    return `CASE WHEN ${sql} IS NULL THEN 'null' ELSE ${presentOf(sql, type, depth)} END`;
  }

  function presentOf(sql: string, type: DataType, depth: number): string {
    if (typeof type === "string") return scalarOf(sql, type, isKey);
    const item = `_korvet_item_${depth}`;
    const joined = (list: string, each: string): string =>
      `array_to_string(list_transform(${list}, lambda ${item}: ${each}), ',')`;
    switch (type.type) {
      case "struct":
        return objectOf(type.fields, `(${sql}).`, depth);
      case "array":
        return `concat('[', ${joined(sql, jsonOf(item, type.elementType, depth + 1))}, ']')`;
      case "map": {
        const key = presentOf(`(${item})."key"`, type.keyType, depth + 1);
        const name = `CASE WHEN starts_with(${key}, '"') THEN ${key} ELSE to_json(${key})::VARCHAR END`;
        const member = `concat(${name}, ':', ${jsonOf(`(${item})."value"`, type.valueType, depth + 1)})`;
        return `concat('{', ${joined(`map_entries(${sql})`, member)}, '}')`;
      }
    }
  }

  return objectOf(columns, "", 0);
}

function scalarOf(sql: string, type: DataType & string, isKey: boolean): string {
  const quoted = (text: string): string => `concat('"', ${text}, '"')`;
  const number = (text: string): string =>
    isKey ? `regexp_replace(${text}, '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')` : text;
  const time = (zone: string): string =>
    quoted(`regexp_replace(${sql}::TIMESTAMP::VARCHAR, '^([\\d-]+) ([\\d:.]+)$', '\\1T\\2${zone}')`);
  const text = valueText(sql, type);
  switch (type) {
    case "string":
      return `to_json(${sql})::VARCHAR`;
    case "binary":
      return quoted(`to_base64(${sql})`);
    case "date":
      return quoted(text);
    case "timestamp":
      return time("Z");
    case "timestamp_ntz":
      return time("");
    case "float":
    case "double":
      return `CASE WHEN isfinite(${sql}) THEN ${number(text)} ELSE ${quoted(text)} END`;
    default:
      return decimalOf(type) ? number(text) : text;
  }
}
