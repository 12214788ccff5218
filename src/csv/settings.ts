import type { DatePattern } from "./date-pattern.ts";

/** Spells an option for a message, as a pipeline or a query would set it. */
export type Advice = (option: "skipRows" | "header" | "quote" | "encoding", value: string | number | boolean) => string;

export interface CsvSettings {
  /** Where these three are unset, each file is looked at. */
  readonly hasHeader: boolean | undefined;
  readonly separator: string | undefined;
  readonly escape: string | undefined;
  /** Empty for none. */
  readonly quote: string;
  readonly comment: string | undefined;
  readonly skipRows: number | undefined;
  readonly nullValue: string | undefined;
  readonly trimsStart: boolean;
  readonly trimsEnd: boolean;
  readonly infersTypes: boolean;
  readonly hasDecimalComma: boolean | undefined;
  readonly datePatterns: readonly DatePattern[];
  readonly maxColumns: number;
  readonly advice: Advice;
}
