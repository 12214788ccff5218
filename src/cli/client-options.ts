import { type Command, Option } from "commander";
import { MECHANISMS } from "../client/sasl.ts";
import { addresses, settingsFile } from "./arguments.ts";
import { examples } from "./help.ts";

/** Declares a command that talks to a broker's Kafka port. */
export function clientCommand(parent: Command, usage: string, description: string, ...example: string[]): Command {
  const file = new Option("--command-config <file>", "Kafka's client properties, for TLS and the login");
  const mechanism = new Option("--mechanism <name>", "how --user logs in (default: PLAIN in TLS, else SCRAM-SHA-512)");
  return parent
    .command(usage)
    .description(description)
    .optionsGroup("Connection:")
    .option("-b, --bootstrap-server <host:port>", "where to connect (default: the configured local server)", addresses)
    .option("--tls", "use TLS; KORVET_CA_FILE names a private authority")
    .option("--user <name>", "log in, with the password or token in KORVET_PASSWORD")
    .addOption(mechanism.choices(MECHANISMS))
    .addOption(file.conflicts(["tls", "user", "mechanism"]))
    .option("--config <file>", "the local server's YAML settings", settingsFile)
    .optionsGroup("Options:")
    .addHelpText("after", examples(...example));
}

/** Declares a command that calls a server's HTTP port. */
export function apiCommand(parent: Command, usage: string, description: string, ...example: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--config <file>", "YAML settings: the local server's, or url and token for another", settingsFile)
    .addHelpText("after", examples(...example));
}
