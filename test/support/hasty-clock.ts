/** Every wait passes at once, and `onWait` sees the time after it. */
export function hastyClock(nowMs, onWait = (_nowMs) => {}) {
  return {
    nowMs: () => nowMs,
    after(delayMs, callback) {
      const timer = setImmediate(() => {
        nowMs += delayMs;
        onWait(nowMs);
        callback();
      });
      return () => clearImmediate(timer);
    },
  };
}
