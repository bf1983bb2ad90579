import { existsSync } from "node:fs";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import type { Counters } from "#features/memory/client-route.ts";
import { memorySettings } from "#platform/config/blocks/memory.ts";
import type { Program } from "../cli/programs.ts";
import { isExposed, isPluginCurrent, removeFiles } from "./files.ts";
import { clientNameOf, pair, repair, runCliCommand } from "./pair.ts";
import { callServer, type Project, readPairing } from "./pairing.ts";
import { program } from "./program.ts";

const tools = z.array(z.enum(["opencode"]));
const targets = {
  targets: tools.default(["opencode"]).describe("The coding tools to act on"),
  target: tools.optional().describe("The same as --targets"),
};

interface Status {
  installed: boolean;
  /** The plugin is this version's, and only its owner can read the credentials. */
  filesOk: boolean;
  reachable: boolean;
  paired: boolean;
  categories: number;
  counters: Counters;
}

/** The status contains only booleans and counts, so it is safe to share. */
async function statusOf(project: Project): Promise<Status> {
  const pairing = await readPairing(project);
  const response = pairing && (await callServer(pairing, project, "status"));
  return {
    installed: existsSync(project.file),
    filesOk: !!pairing && (await isPluginCurrent()) && !(await isExposed(project.file)),
    reachable: !!response && (response.ok || response.status !== undefined),
    paired: !!response?.ok,
    ...(response?.ok ? response.body : { categories: 0, counters: {} }),
  };
}

/**
 * Explains a revoked client or grant, if there is one. `coding doctor` does not repair these, because the owner chose
 * them.
 */
function refusalIn({ reachable, paired, categories }: Status): string | undefined {
  if (reachable && !paired)
    return "The server does not know this client: it was revoked. `coding install` pairs it again.";
  if (paired && categories === 0) return "This client holds no grant in this repo. `coding install` grants it again.";
  return undefined;
}

const NOT_INSTALLED = "This project is not paired. `coding install --targets opencode` pairs it.";
const UNREACHABLE = "The server does not answer. OpenCode works without it.";

const install = program(
  "coding.install",
  "Give your own OpenCode your memory in this project",
  { ...targets, memory: memorySettings.optional() },
  async (project, { memory }) => {
    const changed = await pair(project, memory);
    const text =
      changed.length > 0
        ? "Paired. OpenCode has your memory in this project from its next start."
        : "Already installed. Nothing changed.";
    return { result: { changed }, text };
  },
);

const status = program("coding.status", "Show this project's pairing, as counters only", targets, async (project) => {
  const result = await statusOf(project);
  if (!result.installed) return { result, text: NOT_INSTALLED };
  const { counters, ...rest } = result;
  const rows = Object.entries({ ...rest, ...counters }).map(([key, value]) => `${key}: ${value}`);
  const advice = !result.filesOk
    ? "`coding doctor` repairs the files."
    : result.reachable
      ? refusalIn(result)
      : UNREACHABLE;
  return { result, text: [...rows, advice ?? []].flat().join("\n") };
});

const doctor = program("coding.doctor", "Repair this project's plugin and credentials", targets, async (project) => {
  const repaired = await repair(project);
  if (!repaired) throw new AppError("not_found", NOT_INSTALLED);
  const now = await statusOf(project);
  const problem = now.reachable ? refusalIn(now) : UNREACHABLE;
  const messages = [repaired.length > 0 && `Repaired: ${repaired.join(", ")}.`, problem].filter(Boolean);
  return {
    result: { repaired, problem: problem ?? null },
    text: messages.join("\n") || "All is well.",
    failed: !!problem,
  };
});

const uninstall = program(
  "coding.uninstall",
  "Unpair this project, and remove what install added",
  targets,
  async (project) => {
    const pairing = await readPairing(project);
    const name = pairing?.client ?? clientNameOf(project);
    const response = pairing && (await callServer(pairing, project, "unpair"));
    const isGone = response ? response.ok || response.status === 401 : !existsSync(project.file);
    const revoked =
      isGone ||
      (await runCliCommand("clients", "revoke", name).then(
        () => true,
        () => false,
      ));
    await removeFiles(project);
    const text = revoked
      ? "Removed."
      : `Removed here, but the server did not answer. Run \`clients revoke ${name}\` when it does.`;
    return { result: { revoked }, text };
  },
);

export const CODING_PROGRAMS: Program[] = [install, status, doctor, uninstall];
