import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { z } from "zod";
import { addressesIn, type Manager, pick, readFileOrEmpty, withoutLogins } from "./manager.ts";

const text = z.string().optional();
const cargoFile = z.object({
  source: z.record(z.string(), z.object({ registry: text, "replace-with": text })).default({}),
  registries: z.record(z.string(), z.object({ index: text, token: text })).default({}),
});

const variableFor = (registry: string, key: string): string =>
  `CARGO_REGISTRIES_${registry.toUpperCase().replaceAll("-", "_")}_${key}`;

export const cargo: Manager = ({ variables, home }) => {
  const folder = variables.CARGO_HOME || join(home, ".cargo");
  const read = (name: string) =>
    cargoFile.parse(parse(readFileOrEmpty(join(folder, name)) || readFileOrEmpty(join(folder, `${name}.toml`))));
  const config = read("config");
  const fromFiles = [config, read("credentials")].flatMap(({ registries }) =>
    Object.entries(registries).flatMap(([name, { index, token }]) => [
      ...(index ? [[variableFor(name, "INDEX"), index]] : []),
      ...(token ? [[variableFor(name, "TOKEN"), token]] : []),
    ]),
  );
  const settings = pick({ ...Object.fromEntries(fromFiles), ...variables }, /^CARGO_REGISTRIES_/);
  const env = pick(settings, /_INDEX$/);
  const logins = Object.entries(env).flatMap(([variable, index]) => {
    const authorization = settings[variable.replace(/INDEX$/, "TOKEN")];
    return authorization ? addressesIn(index).map((address) => ({ address, authorization })) : [];
  });
  // A mirror that is a folder on the server does not exist in a sandbox.
  const mirror = config.source["crates-io"]?.["replace-with"];
  const address = mirror && (config.source[mirror]?.registry ?? env[variableFor(mirror, "INDEX")]);
  if (!address) return { env, logins };
  const source = { "crates-io": { "replace-with": "mirror" }, mirror: { registry: withoutLogins(address) } };
  return { env, logins, addresses: addressesIn(address), homeFiles: { ".cargo/config.toml": stringify({ source }) } };
};
