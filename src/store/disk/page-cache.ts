/** How long after the last read from a device its files are taken to be out of the page cache. */
const COLD_FOR_MS = 5000;

/**
 * Guesses whether a read will find its bytes in the page cache, from the kernel's count of what this process has had to
 * fetch. So of a backlog that is on the device, only the first read is misjudged.
 */
export function pageCacheGuess(
  deviceReads = (): number => process.resourceUsage().fsRead,
  nowMs = (): number => performance.now(),
): () => boolean {
  let seenReads = deviceReads();
  let coldUntilMs = 0;
  return () => {
    const reads = deviceReads();
    if (reads !== seenReads) [seenReads, coldUntilMs] = [reads, nowMs() + COLD_FOR_MS];
    return nowMs() >= coldUntilMs;
  };
}
