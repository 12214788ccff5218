import type { DeletionVector } from "../table.ts";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

/** The path of a vector's file, unless the vector is inline. */
export function vectorFileKey({ storageType, pathOrInlineDv }: DeletionVector): string | undefined {
  if (storageType !== "u") return storageType === "p" ? pathOrInlineDv : undefined;
  const words = (pathOrInlineDv.slice(-20).match(/.{5}/g) ?? []).map((digits) =>
    digits.split("").reduce((word, digit) => word * 85 + Z85.indexOf(digit), 0),
  );
  const hex = words.map((word) => word.toString(16).padStart(8, "0")).join("");
  const name = `deletion_vector_${hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}.bin`;
  const prefix = pathOrInlineDv.slice(0, -20);
  return prefix ? `${prefix}/${name}` : name;
}
