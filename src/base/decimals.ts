/** Those of the widest decimal in Delta, Spark and DuckDB. */
export const MAX_DECIMAL_DIGITS = 38;
