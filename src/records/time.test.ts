import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeBatch } from "./encode.ts";
import { stampAppendTime, stampBatch } from "./header.ts";
import { CODECS } from "./layout.ts";
import { findTimestamp } from "./time.ts";

const BASE_OFFSET = 2 ** 33;
const anyTime = fc.integer({ min: -1, max: 12 });

test.each(CODECS)("finds what a scan of the records finds, in %s", (codec) => {
  const anyCase = fc.record({
    times: fc.array(anyTime, { minLength: 1 }),
    appendTimeMs: fc.option(anyTime, { freq: 2 }),
    wantedMs: fc.nat(13),
    minOffset: fc.integer({ min: BASE_OFFSET - 2, max: BASE_OFFSET + 11 }),
  });
  const property = fc.property(anyCase, ({ times, appendTimeMs, wantedMs, minOffset }) => {
    const records = times.map((timestampMs) => ({ timestampMs, value: null }));
    const batch = encodeBatch(records, { codec });
    stampBatch(batch, BASE_OFFSET, 0);
    if (appendTimeMs !== null) stampAppendTime(batch, appendTimeMs);
    const expected = times
      .map((timeMs, index) => ({ offset: BASE_OFFSET + index, timestampMs: appendTimeMs ?? timeMs }))
      .find(({ offset, timestampMs }) => offset >= minOffset && timestampMs >= wantedMs);
    expect(findTimestamp(batch, wantedMs, minOffset)).toEqual(expected);
  });
  fc.assert(property, { numRuns: 200 });
});
