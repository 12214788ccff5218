export const examples = (...lines: string[]): string => `\nExample:\n${lines.map((line) => `  ${line}`).join("\n")}`;

export const JSON_OPTION = ["--json", "print JSON"] as const;
