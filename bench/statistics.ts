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
  return `${(median(ours) / median(theirs)).toFixed(2)}x`;
}

/** A Markdown table with a column for each set-up, and a row for each label that their figures have. */
export function tableOf(columns: Record<string, Record<string, number | number[]>>) {
  const [names, figures] = [Object.keys(columns), Object.values(columns)];
  const labels = [...new Set(figures.flatMap(Object.keys))];
  const cells = (label: string) => figures.map((each) => (label in each ? withSpread([each[label]].flat()) : ""));
  const rows = labels.map((label) => `| ${label} | ${cells(label).join(" | ")} |`);
  return [`| | ${names.join(" | ")} |`, `|---|${"--:|".repeat(names.length)}`, ...rows].join("\n");
}
