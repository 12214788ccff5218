export interface Address {
  readonly host: string;
  readonly port: number;
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Reads HOST, HOST:PORT or [IPV6]:PORT. Kafka's listener syntax, PLAINTEXT://HOST:PORT, is often pasted, and works. */
export function parseAddress(text: string): Address | undefined {
  const match = /^(?:plaintext:\/\/)?(?:\[([\da-f:.]+)\]|(\w[\w.-]*))(?::(\d+))?$/i.exec(text.trim());
  const host = match?.[1] ?? match?.[2];
  const port = Number(match?.[3] ?? 9092);
  // Bare digits are a port that has lost its host, though a resolver would take them for an IP address.
  return host !== undefined && !/^\d+$/.test(host) && port >= 1 && port <= 65_535 ? { host, port } : undefined;
}
