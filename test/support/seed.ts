import fc from "fast-check";

// Property tests give the same cases on every run. `SEED=7 npm test` tries others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
