/** What survives `JSON.stringify` and `JSON.parse` unchanged. An integer that may pass 2^53 goes in as text. */
export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };
