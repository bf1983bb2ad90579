import { z } from "zod";

/** This is stricter than git's rules, so that a branch name never needs quoting in a command or a URL. */
const PREFIX = /^(?!refs(\/|$)|origin(\/|$)|HEAD(\/|$))[A-Za-z0-9][\w-]*(\/[A-Za-z0-9][\w-]*)*\/?$/;

export const gitBlock = z
  .strictObject({
    branchPrefix: z
      .string()
      .trim()
      .max(50)
      .regex(
        PREFIX,
        "use letters, digits, - _ and /, as in bots/switchboard/, and do not start with refs, origin or HEAD",
      )
      .overwrite((prefix) => (/[/_-]$/.test(prefix) ? prefix : `${prefix}/`))
      .default("switchboard/")
      .describe("What the branches of new threads start with. A / is added unless it ends in /, - or _"),
  })
  .prefault({});
