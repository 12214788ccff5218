// The workloads of the matrix.
import { grouped } from "../report.ts";
import type { Workload } from "./turns.ts";

export type Cell = Pick<Workload, "recordBytes" | "codec" | "partitions">;

export const HEADLINE: Cell = { recordBytes: 1024, codec: "none", partitions: 16 };

export const PARTITIONS = [1, 16, 1000];

/** Each codec meets each size and each number of partitions. */
export const CELLS: Cell[] = PARTITIONS.flatMap((partitions, at) => {
  const [small, large] = at % 2 === 0 ? ["lz4", "zstd"] : ["zstd", "lz4"];
  return [
    { recordBytes: 100, codec: "none", partitions },
    { recordBytes: 100, codec: small, partitions },
    { recordBytes: 1024, codec: "none", partitions },
    { recordBytes: 1024, codec: large, partitions },
  ];
});

export function titleOf({ recordBytes, codec, partitions }: Cell) {
  const size = recordBytes === 1024 ? "1 KiB" : `${recordBytes} B`;
  return `${size}, ${codec === "none" ? "plain" : codec}, ${grouped(partitions)} partition${partitions > 1 ? "s" : ""}`;
}
