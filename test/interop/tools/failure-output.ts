// When a test fails, prints the last output of the programs that ran during it, which mostly holds the cause.
import { beforeEach } from "vitest";
import { Program } from "../../support/program.ts";

const SHOWN_PROGRAMS = 20;
const SHOWN_CHARACTERS = 2000;

/** By command line, so that of a command that is polled only the last run is kept. */
const latest = new Map<string, Program>();
Program.onStart = (program) => {
  const command = program.child.spawnargs.join(" ");
  // Servers differ only in their variables, and an earlier one may hold the cause.
  latest.set(command.endsWith(" serve") ? `${command} (${program.child.pid})` : command, program);
};

function show([command, { child, stdout, stderr, isRunning }]: [string, Program]) {
  const state = isRunning ? "running" : `ended with ${child.exitCode ?? child.signalCode}`;
  const tails = [stdout, stderr].map((text) => text.slice(-SHOWN_CHARACTERS));
  console.error([`--- ${command.slice(-300)}: ${state}`, ...tails].join("\n"));
}

beforeEach(({ onTestFailed }) => {
  for (const [command, { isRunning }] of latest) if (!isRunning) latest.delete(command);
  onTestFailed(() => {
    const succeeded = ([, { child }]: [string, Program]) => Number(child.exitCode === 0);
    const all = [...latest].reverse().sort((a, b) => succeeded(a) - succeeded(b));
    all.slice(0, SHOWN_PROGRAMS).forEach(show);
  });
});
