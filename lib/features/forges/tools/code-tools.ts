// These read the node's mirror, so they work the same on every forge and use none of its rate limit.
import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { pageField, pageOfText } from "#engine/tools/paged.ts";
import { type Tool, type ToolContext, tool } from "#engine/tools/tool.ts";
import { repoForTool } from "#features/pulls/access.ts";
import { git } from "#machine/git/git.ts";
import { type Mirror, refreshMirror } from "#machine/git/mirror.ts";
import { grepMirror } from "#machine/git/search.ts";
import { repo } from "./fields.ts";

const MAX_FILE_BYTES = 1_000_000;
const MAX_HITS = 1000;

const path = z
  .string()
  .max(4096)
  .refine((text) => !text.split("/").includes(".."), "leave .. out of the path");

const tidy = (text: string): string => text.replace(/^\.?(\/+|$)|\/+$/g, "");

async function mirrorFor(context: ToolContext, named?: string): Promise<Mirror> {
  return refreshMirror(context, await repoForTool(context, named), context.signal);
}

function commitOf({ refs, head, repo }: Mirror, ref: string | undefined): string {
  const commit = ref
    ? (refs.get(`refs/heads/${ref}`) ?? refs.get(`refs/tags/${ref}`) ?? /^[0-9a-f]{7,64}$/.exec(ref)?.[0])
    : head;
  if (!commit) throw new AppError("not_found", `${repo.name} has no branch, tag or commit ${ref}.`);
  return commit;
}

async function listFolder({ folder }: Mirror, tree: string, prefix: string): Promise<string> {
  const entries = String(await git(folder, ["ls-tree", "-z", tree])).matchAll(/\d+ (\w+) \w+\t([^\0]*)\0/g);
  return [...entries].map(([, type, name]) => `${prefix}${name}${type === "tree" ? "/" : ""}`).join("\n");
}

export const readFile: Tool = tool({
  name: "forge_read_file",
  description: "Read a file, or list a folder, in a repo without checking it out.",
  needs: "none",
  input: z.object({
    repo,
    path: path.describe("From the top of the repo. Empty lists the top"),
    ref: z.string().max(500).optional().describe("A branch, tag or commit. By default the default branch"),
    page: pageField,
  }),
  async run(context, input) {
    const mirror = await mirrorFor(context, input.repo);
    const wanted = tidy(input.path);
    // Without ^{commit}, the id of a folder could be used to read a file under a path that the rules do not match.
    const name = `${commitOf(mirror, input.ref)}^{commit}:${wanted}\0`;
    const found = String(await git(mirror.folder, ["cat-file", "--batch-check", "-z"], { input: name }));
    const [, id, type, size] = /^(\w+) (blob|tree) (\d+)\n$/.exec(found) ?? [];
    if (!id)
      throw new AppError("not_found", `${mirror.repo.name} has no ${wanted} at ${input.ref ?? mirror.defaultBranch}.`);
    if (type === "tree") return pageOfText(await listFolder(mirror, id, wanted && `${wanted}/`), input.page);
    if (Number(size) > MAX_FILE_BYTES)
      throw new AppError("too_large", `${wanted} is over 1 MB. Read it in a checkout.`);
    const bytes = await git(mirror.folder, ["cat-file", "blob", id]);
    return isUtf8(bytes) ? pageOfText(String(bytes), input.page) : { output: `${wanted} is binary, ${size} bytes.` };
  },
});

export const searchCode: Tool = tool({
  name: "forge_search_code",
  description: "Find the files that hold all of some words, on a repo's default branch.",
  needs: "none",
  input: z.object({
    repo,
    query: z.string().trim().min(1).max(200).describe("Plain words, in any case"),
    path: path.optional().describe("Only in this folder, or in files that match, such as *.ts"),
    page: pageField,
  }),
  async run(context, input) {
    const under = tidy(input.path ?? "");
    // Return only paths. The gate's read rules match paths, so code fragments would bypass them.
    const paths = await grepMirror(
      await mirrorFor(context, input.repo),
      input.query.split(/\s+/),
      under ? [under] : [],
    );
    const more = paths.length > MAX_HITS ? [`[The first ${MAX_HITS} of ${paths.length} files]`] : [];
    return pageOfText([...paths.slice(0, MAX_HITS), ...more].join("\n") || "No file matches.", input.page);
  },
});
