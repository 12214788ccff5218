/** How long a test waits for a condition, unless it has a reason of its own. It is the default of `expect.poll`. */
export const PATIENTLY = { timeout: 120_000, interval: 100 };
