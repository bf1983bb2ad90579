// The keys that describe how a repo builds and runs. They are the same in config.yaml, .switchboard.yaml and the form.
import { z } from "zod";
import { name, positiveInteger, variableName } from "./fields.ts";

const MAX_CHARACTERS = 20_000;

const shellCommand = z
  .string()
  .trim()
  .min(1)
  .max(MAX_CHARACTERS)
  // Such a check could never pass. It would fail on the base too, and so would never stop a change.
  .refine((text) => !/^[“‘”]/.test(text), "its quotes are curly; use straight ones")
  .refine((text) => !text.includes("\0"), "remove the NUL character");

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);

/** Accepts one item where a list is expected, as in `checks: npm test`. */
const listOf = <Item extends z.ZodType>(item: Item, max: number) =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item).max(max));

const mapOf = <Value extends z.ZodType>(key: z.ZodString, value: Value, max: number) =>
  z.record(key, value).refine((map) => Object.keys(map).length <= max, `use at most ${max} entries`);

export const imageName = z
  .string()
  .trim()
  .regex(/^[A-Za-z0-9][\w.:/@-]{0,299}$/, "expected an image, such as debian:bookworm");

const packageName = z
  .string()
  .trim()
  .regex(/^[a-z0-9][a-z0-9+.-]{1,99}(:\w+)?(=[\w.+:~*-]{1,99})?$/, "expected one apt package, such as libvips-dev");

export const toolName = z.string().regex(/^[a-z][a-z0-9_.-]{0,63}$/, "expected a tool's name, such as node or python");

export const toolVersion = text.pipe(
  z
    .string()
    .trim()
    .regex(/^[\w.*+/<>=!~^|, -]{1,100}$/, "expected a version, such as 22, 3.12 or latest"),
);

export const variableValue = text.pipe(
  z
    .string()
    .max(MAX_CHARACTERS)
    .refine((value) => !value.includes("\0"), "remove the NUL character"),
);

/** A sandbox gets its variables as one string, which Linux limits to 128 KiB. */
export const variablesFit = (env: Record<string, string>): boolean =>
  new TextEncoder().encode(JSON.stringify(env)).length <= 40_000;

const service = z.strictObject({
  command: shellCommand.describe("The shell command that runs it"),
  port: positiveInteger
    .refine((port) => port <= 65_535, "expected a port from 1 to 65535")
    .optional()
    .describe("The service is ready once this port accepts connections"),
});

export const environmentBlock = z.strictObject({
  image: imageName.optional().describe("Any OCI image. By default, Switchboard's own Debian base"),
  packages: listOf(packageName, 100).optional().describe("Up to 100 packages to install with apt"),
  tools: mapOf(toolName, toolVersion, 20)
    .optional()
    .describe("Up to 20 tools from conda-forge, with their versions. By default, from the repo's version files"),
  env: mapOf(variableName, variableValue, 100)
    .refine(variablesFit, "use at most 40,000 bytes in all")
    .refine(({ PATH = "" }) => !PATH.includes("$"), "values are not expanded, so write PATH in full or leave it out")
    .optional()
    .describe(
      "Up to 100 variables for every command, of 40,000 bytes in all. They are not expanded, and the model can read them",
    ),
  services: mapOf(name, service, 10)
    .optional()
    .describe("Up to 10 programs that are started before a run's first command"),
});

export const repoSettingsFields = {
  environment: environmentBlock.optional(),
  setup: z
    .preprocess((value) => (value === false ? "false" : value), shellCommand)
    .optional()
    .describe("A shell command that installs the dependencies, or false for none. By default, from the lockfile"),
  checks: listOf(shellCommand, 20).optional().describe("Up to 20 commands that must pass before work counts as done"),
};

/** The value of `setup` that turns the guessed command off. */
export const NO_SETUP = "false";

export const repoSettingsSchema = z.strictObject(repoSettingsFields);

/** The settings from one place, such as config.yaml. Any key may be missing. */
export type RepoSettingsLayer = z.output<typeof repoSettingsSchema>;
export type ServiceConfig = z.output<typeof service>;
