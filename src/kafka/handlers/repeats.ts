// For requests that name the same thing twice.

/** The keys that more than one item has. Kafka refuses each such item, as the request contradicts itself. */
export function repeatedKeys<T>(items: readonly T[], keyOf: (item: T) => string): Set<string> {
  const seen = new Set<string>();
  return new Set(items.map(keyOf).filter((key) => seen.has(key) || !seen.add(key)));
}

/** One item for each key, in the order of first mention. */
export function distinctBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
