// MySQL's types, from the column definitions of its protocol.
import type { FieldPacket } from "mysql2";
import { decimal, type PrimitiveType } from "../../../../delta/schema.ts";
import {
  BINARY,
  type ColumnType,
  DATE,
  numberType,
  orRefused,
  STRING,
  selectedAs,
  sizedDecimal,
  type TypedColumn,
  timeType,
} from "../column-types.ts";

/** The URL's properties of these names, and `preferTimestampNTZ`. */
export interface MysqlTyping {
  readonly tinyInt1isBit: boolean;
  readonly yearIsDateType: boolean;
  readonly zeroDatesAreNull: boolean;
  readonly preferNtz: boolean;
}

const TYPE_NAMES: Readonly<Record<number, string>> = {
  1: "tinyint",
  2: "smallint",
  3: "int",
  4: "float",
  5: "double",
  6: "null",
  7: "timestamp",
  8: "bigint",
  9: "mediumint",
  10: "date",
  11: "time",
  12: "datetime",
  13: "year",
  16: "bit",
  242: "vector",
  245: "json",
  246: "decimal",
  255: "geometry",
};
const WHOLE: Readonly<Record<string, readonly [signed: PrimitiveType, unsigned: PrimitiveType]>> = {
  tinyint: ["byte", "short"],
  smallint: ["short", "integer"],
  mediumint: ["integer", "integer"],
  int: ["integer", "long"],
  bigint: ["long", decimal(20, 0)],
};
const UNSIGNED_FLAG = 32;
const BINARY_CHARSET = 63;

export function mysqlColumn(field: FieldPacket, typing: MysqlTyping): TypedColumn {
  const sourceType = TYPE_NAMES[field.columnType ?? -1] ?? (field.characterSet === BINARY_CHARSET ? "blob" : "text");
  const type = typeOf(sourceType, field, typing);
  return { name: field.name, sourceType, type, ...(sourceType.includes("time") && { fractionDigits: field.decimals }) };
}

function typeOf(name: string, { flags, columnLength = 0, decimals }: FieldPacket, typing: MysqlTyping): ColumnType {
  const isUnsigned = (Number(flags) & UNSIGNED_FLAG) !== 0;
  if (name === "tinyint" && columnLength === 1 && !isUnsigned && typing.tinyInt1isBit) return TINY_BOOLEAN;
  const whole = WHOLE[name];
  if (whole) return numberType(whole[isUnsigned ? 1 : 0]);
  const dated = (type: ColumnType): ColumnType => withZeroDates(type, typing.zeroDatesAreNull);
  switch (name) {
    case "decimal":
      // The length counts the sign and the point.
      return sizedDecimal(columnLength - (isUnsigned ? 0 : 1) - (decimals > 0 ? 1 : 0), decimals);
    case "float":
    case "double":
      // A FLOAT's own text has six digits only, and the driver's parser can be out in the last digit of a DOUBLE.
      return selectedAs(numberType(isUnsigned ? "double" : name), (sql) => `CAST(${sql} + 0e0 AS CHAR)`);
    case "bit":
      return columnLength === 1 ? { type: "boolean", fromText: (sql) => `(${sql} = '\\x01')` } : BINARY;
    case "date":
      return dated(DATE);
    case "datetime":
      return dated(timeType("timestamp", typing.preferNtz));
    case "timestamp":
      return dated(timeType("utc", false));
    case "time":
      return timeType("time", typing.preferNtz);
    case "year":
      return typing.yearIsDateType
        ? selectedAs(
            { ...dated(DATE), cut: undefined },
            (sql) => `CONCAT(LPAD(${sql}, 4, '0'), IF(${sql} = 0, '-00-00', '-01-01'))`,
          )
        : numberType("short");
    case "geometry":
    case "vector":
      // The driver would take these apart.
      return selectedAs(BINARY, (sql) => `CAST(${sql} AS BINARY)`);
    default:
      return name === "blob" ? BINARY : STRING;
  }
}

/** A TINYINT(1) can hold any byte. */
const TINY_BOOLEAN: ColumnType = {
  type: "boolean",
  fromText: (sql, column) =>
    orRefused(
      sql,
      `CASE ${sql} WHEN '0' THEN false WHEN '1' THEN true END`,
      column,
      "boolean",
      ", add tinyInt1isBit=false to the URL",
    ),
  as: (wanted) => numberType("byte").as?.(wanted),
};

function withZeroDates(type: ColumnType, areNull: boolean): ColumnType {
  const fromText = (sql: string, column: string): string => {
    const remedy = ", read it as NULL with zeroDateTimeBehavior=CONVERT_TO_NULL in the URL";
    const zero = areNull ? "NULL" : orRefused(sql, "NULL", column, type.type, remedy);
    return `CASE WHEN prefix(${sql}, '0000-00-00') THEN ${zero} ELSE ${type.fromText(sql, column)} END`;
  };
  const as: ColumnType["as"] = (wanted) => {
    const other = type.as?.(wanted);
    return other && withZeroDates(other, areNull);
  };
  return { ...type, fromText, as };
}
