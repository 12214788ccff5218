#!/usr/bin/env node
// A sync holds a thread of the pool until the disk answers, and Node.js's four would leave the disk mostly idle. The size
// is read at the pool's first use, which loading any ES module is. Hence this one CommonJS file.
process.env.UV_THREADPOOL_SIZE ??= "16";

// A wait that can never end is no success. Node.js gives this status by itself only when the main module waits.
const fail = () => process.exit(13);
process.once("beforeExit", fail);
void import("../lib/main.js").then(() => process.off("beforeExit", fail));
