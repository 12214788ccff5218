import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const pagesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

const proseOf = (page: string) => readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");

/** As GitHub makes them from headings. */
function anchorsOf(page: string) {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

function leadsNowhere(page: string, link: string) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test("every link in the docs leads to a file, and to a heading in it", () => {
  const links = ["README.md", "CHANGELOG.md", ...pagesIn("docs"), ...pagesIn("examples")].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => ({ page, link })),
  );
  expect(links).toContainEqual({ page: "README.md", link: "LICENSE" });
  expect(links.filter(({ page, link }) => leadsNowhere(page, link))).toEqual([]);
});

test.each(["missing.md", "cli.md#missing", "#missing"])("the link %s is seen to lead nowhere", (link) => {
  expect(leadsNowhere("docs/sql.md", link)).toBe(true);
});
