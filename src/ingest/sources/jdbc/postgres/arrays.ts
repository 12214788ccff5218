// PostgreSQL's text of an array, such as {{1,NULL},{"a \"b\"",c}}, taken apart by DuckDB.
import { quoteText } from "../../../../delta/duck-text.ts";
import { arrayOf, type DataType } from "../../../../delta/schema.ts";
import { type ColumnType, orRefused, retyped } from "../column-types.ts";

/** PostgreSQL does not hold a column to its declared dimensions, so a value that has others is refused. */
export function arrayType(element: ColumnType, dimensions: number, delimiter: string): ColumnType {
  let type: DataType = element.type;
  for (let level = 0; level < dimensions; level++) type = arrayOf(type);
  const between = `\\x${Buffer.from(delimiter).toString("hex")}`;

  const pattern = (depth: number): string =>
    depth === 0 ? `"(?:[^"\\\\]|\\\\.)*"|[^${between}{}"]+` : `\\{(?:${pattern(depth - 1)}|${between})*\\}`;

  const parse = (sql: string, column: string, depth: number): string => {
    if (depth === 0) {
      const unquoted = `CASE WHEN prefix(${sql}, '"') THEN regexp_replace(${sql}[2:-2], '(?s)\\\\(.)', '\\1', 'g') ELSE nullif(${sql}, 'NULL') END`;
      return element.fromText(`(${unquoted})`, column);
    }
    const item = `korvet_item_${depth}`;
    const items = `regexp_extract_all(${sql}[2:-2], ${quoteText(`(?s)${pattern(depth - 1)}`)})`;
    return `list_transform(${items}, lambda ${item}: ${parse(item, column, depth - 1)})`;
  };

  const fromText = (sql: string, column: string): string => {
    // An array that does not start at 1 has its bounds in front, as in [0:1]={7,8}.
    const braces = `substr(${sql}, instr(${sql}, '{'))`;
    const fits = `regexp_matches(${braces}, '^(\\{\\}$|\\{{${dimensions}}[^{])')`;
    return orRefused(
      sql,
      `CASE WHEN ${fits} THEN ${parse(braces, column, dimensions)} END`,
      column,
      type,
      ", give another ARRAY there",
    );
  };

  const as = (wanted: DataType): ColumnType | undefined => {
    let [leaf, depth] = [wanted, 0];
    for (; typeof leaf === "object" && leaf.type === "array"; depth++) leaf = leaf.elementType;
    const other = depth > 0 ? retyped(element, leaf) : undefined;
    return other && arrayType(other, depth, delimiter);
  };
  return { type, fromText, as, declaredScale: element.declaredScale };
}
