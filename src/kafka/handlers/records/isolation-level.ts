import type { Isolation } from "../../../broker/isolation.ts";

export const isolationOf = (level: number): Isolation => (level === 1 ? "committed" : "uncommitted");
