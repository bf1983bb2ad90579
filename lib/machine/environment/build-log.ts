// Each node builds a repo's environment for itself, so it keeps the log of its latest build on its own disk.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import type { Repo } from "#machine/git/repos.ts";
import { mask } from "#platform/record/mask.ts";

const MAX_LOG_CHARACTERS = 200_000;
const RETRY_MS = 3_600_000;

export interface Build {
  /** An incomplete build had problems that runs go on with. A failed one ends them. */
  status: "building" | "ready" | "incomplete" | "failed";
  commit: string;
  startedAt: string;
  endedAt: string | null;
  problems: string[];
  log: string;
  /** Part of the key of the cached result. Raising it makes the node build again. */
  generation: number;
}

export interface BuildLog {
  write(text: string): void;
  problem(text: string): void;
}

const live = new Map<string, Build>();

const fileOf = ({ env }: Services, { name, url }: Repo): string =>
  join(env.home, "builds", `${hash("sha256", `${name} ${url}`).slice(0, 24)}.json`);

export function latestBuild(services: Services, repo: Repo): Build | undefined {
  const file = fileOf(services, repo);
  return live.get(file) ?? (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined);
}

/** An incomplete result is used for an hour, so that a registry's outage neither lasts nor delays every thread. */
export function currentGeneration(services: Services, repo: Repo): number {
  const build = latestBuild(services, repo);
  const isDue = build?.status === "incomplete" && Date.now() - Date.parse(build.startedAt) > RETRY_MS;
  return (build?.generation ?? 0) + (isDue ? 1 : 0);
}

function logOf(build: Build): BuildLog {
  function write(text: string): void {
    if (text.trim()) build.log = `${build.log}${mask(text).trimEnd()}\n`.slice(-MAX_LOG_CHARACTERS).toWellFormed();
  }
  function problem(text: string): void {
    build.problems = [...new Set([...build.problems, mask(text)])];
  }
  return { write, problem };
}

/** Records `work` as the repo's latest build. Work that starts during a build adds to the same log. */
export async function recordBuild<Result>(
  services: Services,
  { repo, head }: Mirror,
  generation: number,
  work: (log: BuildLog) => Promise<Result>,
): Promise<Result> {
  const file = fileOf(services, repo);
  const running = live.get(file);
  if (running) return work(logOf(running));

  const startedAt = new Date().toISOString();
  const build: Build = {
    status: "building",
    commit: head,
    startedAt,
    endedAt: null,
    problems: [],
    log: "",
    generation,
  };
  const log = logOf(build);
  live.set(file, build);
  try {
    const result = await work(log);
    build.status = build.problems.length > 0 ? "incomplete" : "ready";
    return result;
  } catch (error) {
    build.status = "failed";
    log.problem(messageOf(error));
    throw error;
  } finally {
    live.delete(file);
    build.endedAt = new Date().toISOString();
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.new`, JSON.stringify(build), { flush: true });
    renameSync(`${file}.new`, file);
  }
}
