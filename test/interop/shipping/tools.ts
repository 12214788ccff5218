// None of these is given a command that talks to a Docker engine, a cluster or a registry.
import { delimiter, join } from "node:path";
import { parseAllDocuments } from "yaml";
import { run } from "../../support/program.ts";
import { condaBin, npmPackage, pythonWith } from "../tools/install.ts";

const [bin, python, npmHome] = await Promise.all([
  condaBin("shipping", ["kubernetes-helm=4.2.0", "docker-compose=5.5.1", "actionlint=1.7.12", "shellcheck=0.11.0"]),
  pythonWith("kubernetes-validate", ["kubernetes-validate==1.37.0"]),
  npmPackage("dockerfile-utils", "0.16.3"),
]);

const env = { PATH: bin + delimiter + process.env.PATH, KUBECONFIG: "/dev/null", OTEL_SDK_DISABLED: "true" };

export const CHART = "deploy/helm/korvet";

export const lintDockerfile = (path: string) =>
  run(join(npmHome, "node_modules/.bin/dockerfile-utils"), ["lint", path]);

export const lintWorkflow = (input: string) => run("actionlint", ["-"], { env, input });

export const helm = (args: string[], values: object) =>
  run("helm", [...args, "--values", "-"], { env, input: JSON.stringify(values) });

export const renderChart = (values: object) => helm(["template", "korvet", CHART, "--namespace", "streams"], values);

export const objectsIn = (manifests: string) => parseAllDocuments(manifests).map((document) => document.toJS());

/** Checks against the schemas of Kubernetes, which come with the package. */
export const validateManifests = (path: string) => run(join(python, "../kubernetes-validate"), ["--strict", path]);

export async function renderCompose(input: string) {
  const args = ["--project-directory", "deploy", "--file", "-", "config", "--format", "json"];
  return JSON.parse(await run(join(bin, "docker-compose"), args, { env: { ...env, KORVET_AUTH: undefined }, input }));
}
