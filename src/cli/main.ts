#!/usr/bin/env node
import { messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import { createProgram } from "./program.ts";

try {
  await createProgram().parseAsync();
} catch (error) {
  const fix = error instanceof UserError ? `Fix: ${error.fix}\n` : "";
  process.stderr.write(`Error: ${messageOf(error)}\n${fix}`, () => process.exit(1));
}
