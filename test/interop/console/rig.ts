import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { KorvetServer } from "../../support/korvet-server.ts";
import { adminTokenOf, apiOf } from "../../support/secured-server.ts";
import { launch, misdeedsOf } from "./browser.ts";

/** A server and a browser for one file's tests. */
export function useConsole(env: Record<string, string> = {}) {
  let browser: Browser;
  const rig = {
    server: undefined as KorvetServer,
    origin: "",

    /** Calls /api/v1 as the admin. */
    call: async (method, path: string, body?: unknown) =>
      (await apiOf(rig.server)).call(method, `/api/v1${path}`, body),

    /** A new tab with nothing stored. Its test fails if it misbehaves. */
    async open(link = rig.origin) {
      const page = await browser.newPage({
        permissions: ["clipboard-read", "clipboard-write"],
        reducedMotion: "reduce",
      });
      page.setDefaultTimeout(60_000);
      const misdeeds = misdeedsOf(page, new URL(link).origin);
      onTestFinished(async () => {
        await page.close();
        expect(misdeeds).toEqual([]);
      });
      await page.goto(link);
      return {
        page,
        misdeeds,
        press: (name: string) => page.getByRole("button", { name, exact: true }).click(),
        follow: (name: string) => page.getByRole("link", { name, exact: true }).first().click(),
        fill: (label: string, text: string) => page.getByLabel(label, { exact: true }).last().fill(text),
        see: (text: string) => page.getByText(text).first().waitFor(),
        /** Waits until the table's rows, as lists of cell texts, match. */
        expectRows: (name: string) =>
          expect.poll(() =>
            page
              .getByRole("table", { name, exact: true })
              .locator("tbody tr")
              .evaluateAll((rows) => rows.map((row) => Array.from(row.children, (cell) => cell.textContent))),
          ),
      };
    },

    async openAsAdmin(path = "/") {
      const tab = await rig.open(`${rig.origin}/#${path}`);
      await tab.fill("Token", adminTokenOf(rig.server));
      await tab.press("Log in");
      await tab.page.getByRole("navigation", { name: "Pages" }).waitFor();
      return tab;
    },
  };
  beforeAll(async () => {
    [rig.server, browser] = await Promise.all([KorvetServer.start(env), launch()]);
    rig.origin = `http://127.0.0.1:${rig.server.env.KORVET_HTTP_PORT}`;
  });
  afterAll(() => Promise.all([browser?.close(), rig.server?.terminate().then(() => rig.server.remove())]));
  return rig;
}
