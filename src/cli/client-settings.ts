import * as z from "zod/mini";
import { setting } from "./setting-rules.ts";

export const clientSettings = {
  password: setting(z.optional(z.string()), {
    meaning: "For commands: the password or token of [`--user`](cli.md#choosing-the-server)",
    otherwise: "none",
    isSecret: true,
    keepsSpaces: true,
  }),
};
