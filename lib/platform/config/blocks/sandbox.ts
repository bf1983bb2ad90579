import { z } from "zod";
import { positiveInteger, positiveNumber, variableName } from "./fields.ts";

const minutes = positiveNumber.refine((count) => count <= 24 * 60, "use at most 1,440 minutes, which is a day");
const folder = z.string().regex(/^~?\/[^:]+$/, "expected a folder's absolute path, such as /opt/go");

export const sandboxBlock = z
  .strictObject({
    base: z
      .enum(["default", "host"])
      .default("default")
      .describe("`default` gives each thread a writable root. `host` gives it this machine's programs, read-only"),
    toolchains: z.array(folder).default([]).describe("Host folders to mount read-only, each with its bin on PATH"),
    env: z
      .record(variableName, z.union([z.string(), z.number(), z.boolean()]).transform(String))
      .default({})
      .describe("Variables for every sandbox. The model can read them"),
    maxProcesses: positiveInteger.default(512),
    maxMemoryMb: positiveInteger.default(8192).describe("For all of a sandbox's processes together"),
    maxCpus: positiveNumber.optional().describe("The processors that one sandbox may use. By default, a fair share"),
    maxFileMb: positiveInteger.default(4096),
    maxCommandMinutes: minutes.default(60),
    maxSetupMinutes: minutes.default(15),
    idleHours: positiveNumber.default(72).describe("How long an unused workspace stays on disk"),
  })
  .prefault({});

export type SandboxConfig = z.output<typeof sandboxBlock>;
