import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { pageField, pageOfText } from "#engine/tools/paged.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { fullNameOf, matchesFullName } from "../address.ts";
import { repo } from "./fields.ts";
import { connectForTool } from "./repos.ts";

const HITS_PER_PAGE = 20;
/** GitHub returns at most this many folder entries or search results. */
const MAX_ENTRIES = 1000;

export const readFile: Tool = tool({
  name: "github_read_file",
  description: "Read a file, or list a folder, in a repo on GitHub.",
  needs: "none",
  input: z.object({
    repo,
    path: z
      .string()
      .refine((path) => !path.split("/").includes(".."), "leave .. out of the path")
      .describe("From the top of the repo. Empty lists the top"),
    ref: z.string().optional().describe("A branch, tag or commit. By default the default branch"),
    page: pageField,
  }),
  async run(context, input) {
    const { rest, at } = await connectForTool(context, input.repo);
    const path = input.path.replace(/^\.?(\/+|$)|\/+$/g, "");
    const { data } = await rest.repos.getContent({ ...at, path, ref: input.ref });
    if (Array.isArray(data)) {
      const names = data.map((entry) => entry.path + (entry.type === "dir" ? "/" : ""));
      const cut = names.length >= MAX_ENTRIES ? [`[GitHub lists only a folder's first ${MAX_ENTRIES} entries]`] : [];
      return pageOfText([...names, ...cut].join("\n"), input.page);
    }
    if (data.type !== "file") return { output: `${path} is a ${data.type}, not a file.` };
    if (data.encoding === "none") throw new AppError("too_large", `${path} is over 1 MB. Read it in a checkout.`);
    const bytes = Buffer.from(data.content, "base64");
    return isUtf8(bytes) ? pageOfText(String(bytes), input.page) : { output: `${path} is binary, ${data.size} bytes.` };
  },
});

export const searchCode: Tool = tool({
  name: "github_search_code",
  description: "Find the files that hold some words, on the default branch of a repo on GitHub.",
  needs: "none",
  input: z.object({
    repo,
    query: z
      .string()
      .trim()
      .min(1)
      .max(200)
      .refine((query) => !/\b(repo|org|user|owner):/i.test(query), "name the repo in `repo`, not in the query")
      .describe("Words, and qualifiers such as path: and language:"),
    page: pageField,
  }),
  async run(context, input) {
    const { rest, at } = await connectForTool(context, input.repo);
    const q = `repo:${fullNameOf(at)} ${input.query}`;
    const { data } = await rest.search.code({ q, per_page: HITS_PER_PAGE, page: input.page });
    // Return only paths. The gate's read rules match paths, so code fragments would bypass them.
    const paths = data.items
      .filter(({ repository }) => matchesFullName(at, repository.full_name))
      .map(({ path }) => path);
    const more =
      Math.min(data.total_count, MAX_ENTRIES) > input.page * HITS_PER_PAGE ? [`[More on page ${input.page + 1}]`] : [];
    const partial = data.incomplete_results ? ["[GitHub's search timed out, so some may be missing]"] : [];
    return { output: [...paths, ...more, ...partial].join("\n") || "No file matches." };
  },
});
