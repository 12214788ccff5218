import { fromZ85 } from "../data/z85.ts";
import type { DeletionVector } from "../table.ts";

/** The path of a vector's file, unless the vector is inline. */
export function vectorFileKey({ storageType, pathOrInlineDv }: DeletionVector): string | undefined {
  if (storageType !== "u") return storageType === "p" ? pathOrInlineDv : undefined;
  const hex = fromZ85(pathOrInlineDv.slice(-20)).toString("hex");
  const name = `deletion_vector_${hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}.bin`;
  const prefix = pathOrInlineDv.slice(0, -20);
  return prefix ? `${prefix}/${name}` : name;
}
