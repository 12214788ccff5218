// SQL Server's types. The driver turns decimals into doubles and times into milliseconds, so the server makes their text.
import { UserError } from "../../../../base/user-error.ts";
import {
  BINARY,
  BOOLEAN,
  type ColumnType,
  DATE,
  numberType,
  STRING,
  selectedAs,
  sizedDecimal,
  type TypedColumn,
  timeType,
} from "../column-types.ts";
import type { TextRow } from "../dialect.ts";

/** Styles of CONVERT. */
const FOUR_DECIMALS = 2;
const ISO_DATE = 23;
const ISO_WITH_SPACE = 121;

const converted = (type: ColumnType, style: number): ColumnType =>
  selectedAs(type, (sql) => `CONVERT(varchar(50), ${sql}, ${style})`);

const PLAIN: Readonly<Record<string, ColumnType>> = {
  bit: BOOLEAN,
  tinyint: numberType("short"),
  smallint: numberType("short"),
  int: numberType("integer"),
  bigint: numberType("long"),
  real: numberType("float"),
  float: numberType("double"),
  money: converted(sizedDecimal(19, 4), FOUR_DECIMALS),
  smallmoney: converted(sizedDecimal(10, 4), FOUR_DECIMALS),
  date: converted(DATE, ISO_DATE),
  binary: BINARY,
  varbinary: BINARY,
  image: BINARY,
  // The other name of rowversion.
  timestamp: BINARY,
  udt: selectedAs(BINARY, (sql) => `CONVERT(varbinary(max), ${sql})`),
  xml: selectedAs(STRING, (sql) => `CONVERT(nvarchar(max), ${sql})`),
};

/** From a row of `dm_exec_describe_first_result_set`. */
export function sqlServerColumn([name, typeName, precision, scale, failure]: TextRow, preferNtz: boolean): TypedColumn {
  if (failure) {
    throw new UserError(
      `SQL Server cannot describe the query: ${failure}`,
      "Make any temporary table in sessionInitStatement.",
    );
  }
  const sourceType = typeName ?? "";
  const type = typeOf(sourceType, Number(precision), Number(scale), preferNtz);
  if (type === undefined)
    throw new UserError(
      `Column ${name} is of type ${sourceType}, which Delta has no match for.`,
      "Convert it in a query.",
    );
  return {
    name: name ?? "",
    sourceType,
    type,
    ...(/^time$|datetime/.test(sourceType) && { fractionDigits: Number(scale) }),
  };
}

function typeOf(name: string, precision: number, scale: number, preferNtz: boolean): ColumnType | undefined {
  switch (name) {
    case "decimal":
    case "numeric":
      return converted(sizedDecimal(precision, scale), 0);
    case "datetime":
      // It counts in 300ths of a second, so that its .003 is not the .003 of a datetime2.
      return {
        ...converted(timeType("timestamp", preferNtz), ISO_WITH_SPACE),
        narrow: (literal) => `CONVERT(datetime, ${literal})`,
      };
    case "datetime2":
    case "smalldatetime":
      return converted(timeType("timestamp", preferNtz, scale), ISO_WITH_SPACE);
    case "time":
      return converted(timeType("time", preferNtz, scale), ISO_WITH_SPACE);
    case "datetimeoffset":
      return selectedAs(
        timeType("utc", false, scale),
        (sql) => `CONVERT(varchar(50), CONVERT(datetime2(7), SWITCHOFFSET(${sql}, '+00:00')), ${ISO_WITH_SPACE})`,
      );
    default:
      return /char$|text$|^(sysname|uniqueidentifier|json)$/.test(name) ? STRING : PLAIN[name];
  }
}
