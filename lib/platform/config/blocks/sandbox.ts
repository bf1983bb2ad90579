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
    toolchains: z
      .array(folder)
      .default([])
      .describe(
        "Host folders to mount read-only, each with its bin on PATH. The model can read them, so name none that holds a login. One that contains the data folder, the config file or the server's home folder is refused. Under a root server, their files must be readable by all",
      ),
    env: z
      .record(variableName, z.union([z.string(), z.number(), z.boolean()]).transform(String))
      .default({})
      .describe("Variables for every sandbox. The model can read them"),
    maxProcesses: positiveInteger
      .default(512)
      .describe("A sandbox with more processes is stopped, and the model is told why"),
    maxMemoryMb: positiveInteger
      .default(8192)
      .describe("A sandbox that uses more is stopped. It counts all its processes, their shared memory and /tmp"),
    maxCpus: positiveNumber
      .optional()
      .describe("The processors that one sandbox may use. This needs a cgroup. By default, a fair share"),
    maxFileMb: positiveInteger.default(4096).describe("A write that makes a file larger fails"),
    maxCommandMinutes: minutes
      .default(60)
      .describe("A command that runs longer is stopped. One that asks for no time limit gets 10 minutes"),
    maxSetupMinutes: minutes.default(15).describe("A repo's setup that runs longer is stopped, and the run fails"),
    idleHours: positiveNumber
      .default(72)
      .describe(
        "An unused workspace is checkpointed and removed after this long, or after an hour when under 2 GiB is free",
      ),
  })
  .prefault({});

export type SandboxConfig = z.output<typeof sandboxBlock>;
