export function median(samples: number[]) {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

const threeDigits = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** The median, with the lowest and highest sample where there are several. */
export function withSpread(samples: number[]) {
  const [middle, lowest, highest] = [median(samples), Math.min(...samples), Math.max(...samples)].map(threeDigits);
  return samples.length > 1 ? `${middle} (${lowest} to ${highest})` : middle;
}

export function ratioOfMedians(ours: number[], theirs: number[]) {
  const ratio = median(ours) / median(theirs);
  // A run too short for the system's 10 ms accounting of processor time divides by zero.
  return Number.isFinite(ratio) ? `${ratio.toFixed(2)}x` : "n/a";
}
