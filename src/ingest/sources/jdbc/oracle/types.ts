// Oracle's types. The driver turns numbers into doubles and times into milliseconds, so the server makes their text.
import type { Metadata } from "oracledb";
import { UserError } from "../../../../base/user-error.ts";
import {
  BINARY,
  BOOLEAN,
  type ColumnType,
  numberType,
  STRING,
  selectedAs,
  sizedDecimal,
  type TypedColumn,
  timeType,
  unsizedDecimal,
} from "../column-types.ts";

const SPARK_UNSIZED_SCALE = 10;
/** The scale of a FLOAT, and of a NUMBER with no size. */
const NO_SCALE = -127;
const MAX_FRACTION_DIGITS = 9;
/** Without the S, a year before Christ would pass for one after. */
const SECONDS = "SYYYY-MM-DD HH24:MI:SS";

export function oracleColumn(
  { name, dbTypeName = "", precision = 0, scale = 0 }: Metadata<unknown>,
  preferNtz: boolean,
): TypedColumn {
  const sourceType = dbTypeName.toLowerCase();
  const type = typeOf(sourceType, precision, scale, preferNtz);
  if (type === undefined)
    throw new UserError(
      `Column ${name} is of type ${dbTypeName}, which Delta has no match for.`,
      "Convert it in a query.",
    );
  return { name, sourceType, type, ...(/^(date|timestamp)/.test(sourceType) && { fractionDigits: precision }) };
}

function typeOf(name: string, precision: number, scale: number, preferNtz: boolean): ColumnType | undefined {
  switch (name) {
    case "number": {
      const isSized = precision > 0 && scale !== NO_SCALE;
      return selectedAs(
        isSized ? sizedDecimal(precision, scale) : unsizedDecimal(SPARK_UNSIZED_SCALE),
        (sql) => `TO_CHAR(${sql}, 'TM9')`,
      );
    }
    case "binary_float":
      return numberType("float");
    case "binary_double":
      return numberType("double");
    case "boolean":
      return BOOLEAN;
    case "date":
      return selectedAs(timeType("timestamp", preferNtz), (sql) => `LTRIM(TO_CHAR(${sql}, '${SECONDS}'))`);
    case "timestamp":
      return selectedAs(
        timeType("timestamp", preferNtz, MAX_FRACTION_DIGITS),
        (sql) => `LTRIM(TO_CHAR(${sql}, '${SECONDS}.FF9'))`,
      );
    case "timestamp with time zone":
    case "timestamp with local time zone":
      return selectedAs(
        timeType("utc", false, MAX_FRACTION_DIGITS),
        (sql) => `LTRIM(TO_CHAR(SYS_EXTRACT_UTC(${sql}), '${SECONDS}.FF9'))`,
      );
    case "interval year to month":
    case "interval day to second":
      return selectedAs(STRING, (sql) => `TO_CHAR(${sql})`);
    case "json":
      return selectedAs(STRING, (sql) => `JSON_SERIALIZE(${sql} RETURNING CLOB)`);
    case "raw":
    case "long raw":
    case "blob":
      return BINARY;
    default:
      return /^(n?(var)?char2?|n?clob|long|u?rowid|xmltype)$/.test(name) ? STRING : undefined;
  }
}
