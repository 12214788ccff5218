import { InvalidArgumentError } from "commander";

export function atLeast(least: number) {
  return (text: string) => {
    if (!/^\d+$/.test(text) || Number(text) < least)
      throw new InvalidArgumentError(`Give a whole number from ${least}.`);
    return Number(text);
  };
}
