// Has DuckDB spell a result's values, so that none passes through a JavaScript number or Date.
import { type DuckDBType, DuckDBTypeId as Id } from "@duckdb/node-api";
import { floatText, quoteText, valueText } from "../../delta/duck-text.ts";
import { decimal } from "../../delta/schema.ts";
import type { ResultColumn } from "../result.ts";

const SIGNED = [Id.TINYINT, Id.SMALLINT, Id.INTEGER, Id.BIGINT, Id.HUGEINT, Id.BIGNUM];
const UNSIGNED = [Id.UTINYINT, Id.USMALLINT, Id.UINTEGER, Id.UBIGINT, Id.UHUGEINT];
const NUMBERS = [...SIGNED, ...UNSIGNED, Id.DECIMAL, Id.FLOAT, Id.DOUBLE];
const JSON_VALUES = [Id.BOOLEAN, Id.LIST, Id.ARRAY, Id.STRUCT, Id.MAP];

const TO_MICROSECONDS = "%Y-%m-%dT%H:%M:%S.%f";
const TIMESTAMP_FORMATS = new Map([
  [Id.TIMESTAMP, TO_MICROSECONDS],
  [Id.TIMESTAMP_S, TO_MICROSECONDS],
  [Id.TIMESTAMP_MS, TO_MICROSECONDS],
  [Id.TIMESTAMP_NS, "%Y-%m-%dT%H:%M:%S.%n"],
  [Id.TIMESTAMP_TZ, `${TO_MICROSECONDS}Z`],
]);
const TIMES = [...TIMESTAMP_FORMATS.keys(), Id.DATE, Id.TIME, Id.TIME_NS, Id.TIME_TZ, Id.INTERVAL];

export function kindOf({ typeId }: DuckDBType): ResultColumn["kind"] {
  if (NUMBERS.includes(typeId)) return "number";
  if (JSON_VALUES.includes(typeId)) return "json";
  return TIMES.includes(typeId) ? "time" : "text";
}

/** SQL for the text of a value, or NULL. */
export function textSql(value: string, type: DuckDBType): string {
  const enclosed = (open: string, inner: string, close: string): string =>
    `CASE WHEN ${value} IS NOT NULL THEN concat('${open}', ${inner}, '${close}') END`;
  const joined = (list: string, item: string): string =>
    `array_to_string(list_transform(${list}, lambda item: ${item}), ',')`;

  switch (type.typeId) {
    case Id.FLOAT:
    case Id.DOUBLE:
      return floatText(value);
    case Id.DECIMAL:
      return valueText(value, decimal(type.width, type.scale));
    case Id.BLOB:
      return `to_base64(${value})`;
    case Id.LIST:
    case Id.ARRAY:
      return enclosed("[", joined(value, jsonSql("item", type.valueType)), "]");
    case Id.MAP: {
      const entry = `concat(to_json(${textSql("item.key", type.keyType)}), ':', ${jsonSql("item.value", type.valueType)})`;
      return enclosed("{", joined(`map_entries(${value})`, entry), "}");
    }
    case Id.STRUCT: {
      const fields = type.entryTypes.map((inner, index) => {
        // The fields of a row such as (1, 2) have no names.
        const name = JSON.stringify(type.entryNames[index] || `col${index + 1}`);
        const json = jsonSql(`struct_extract_at(${value}, ${index + 1})`, inner);
        return `${quoteText(`${index > 0 ? "," : ""}${name}:`)}, ${json}`;
      });
      return enclosed("{", fields.join(", "), "}");
    }
    default: {
      const format = TIMESTAMP_FORMATS.get(type.typeId);
      const plain = type.typeId === Id.TIMESTAMP_NS ? value : `CAST(${value} AS TIMESTAMP)`;
      return format ? `strftime(${plain}, '${format}')` : `CAST(${value} AS VARCHAR)`;
    }
  }
}

function jsonSql(value: string, type: DuckDBType): string {
  const text = textSql(value, type);
  const quoted = `CAST(to_json(${text}) AS VARCHAR)`;
  const isFloat = type.typeId === Id.FLOAT || type.typeId === Id.DOUBLE;
  const bare = isFloat ? `CASE WHEN isfinite(${value}) THEN ${text} ELSE ${quoted} END` : text;
  return `coalesce(${["number", "json"].includes(kindOf(type)) ? bare : quoted}, 'null')`;
}
