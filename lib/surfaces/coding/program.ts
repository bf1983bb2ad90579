import { z } from "zod";
import { command } from "#core/command.ts";
import { parseInput } from "#core/input.ts";
import { toPlain } from "#core/text.ts";
import { parseArguments } from "#features/chat/arguments.ts";
import { helpFor } from "#features/chat/help.ts";
import { wantsHelp } from "../cli/options.ts";
import type { Program } from "../cli/programs.ts";
import { findProject, type Project } from "./pairing.ts";

interface Outcome {
  result: object;
  text: string;
  failed?: boolean;
}

/**
 * Defines a program that acts on the project in the current folder, with the same options, help and `--json` as a
 * command.
 */
export function program<Shape extends z.ZodRawShape>(
  name: string,
  summary: string,
  shape: Shape,
  run: (project: Project, input: z.output<z.ZodObject<Shape>>) => Promise<Outcome>,
): Program {
  const input = z.strictObject(shape);
  const described = command({ name, summary, input, run: async () => {} });
  return {
    name,
    summary,
    async run(args) {
      if (wantsHelp(args)) {
        console.log(toPlain(helpFor([described], name.split("."))));
        return 0;
      }
      const parsed = parseInput(
        input,
        parseArguments(
          described,
          args.filter((word) => word !== "--json"),
        ),
      );
      const { result, text, failed } = await run(await findProject(process.cwd()), parsed);
      console.log(args.includes("--json") ? JSON.stringify(result, null, 2) : text);
      return failed ? 1 : 0;
    },
  };
}
