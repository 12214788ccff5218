// What pipelines and queries agree on in telling a CSV file's header from a title above it.

export const filledIn = (cells: readonly string[]): number => cells.filter((cell) => cell.trim() !== "").length;

/** A title fills half of the table's columns at most. So does a header of two, where pandas leaves its index unnamed. */
export const mayBeTitle = (cells: readonly string[], columnCount: number): boolean =>
  2 * filledIn(cells) <= columnCount && !(cells.length === 2 && cells[0] === "");
