import { scratchFolder, skill, writeFiles } from "#e2e/support/files.ts";
import { STDIO_SERVER, startTracker } from "#e2e/support/mcp-servers.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { userMessagesIn } from "#e2e/support/runs.ts";
import { HARNESSES, startWorld } from "#e2e/support/world.ts";
import { call, type Step } from "#features/demo/scripted/script.ts";
import { type Benchmark, compareSizes, gaps, median } from "./report.ts";

const USUAL = 5;
const STEPS = 5;
const TOKEN = "trk-51d0c7a9e3";
const BODY = "Read the code first, and change no more than the task needs.\n".repeat(50);

/** Starts a world with a plugin that has `size` skills, commands, HTTP MCP tools and stdio MCP tools. */
async function worldWith(size: number) {
  const names = Array.from({ length: size }, (_, index) => `job${index}`);
  const tracker = await startTracker(TOKEN, names);
  const path = scratchFolder("plugin");
  const mcpServers = {
    tracker: { type: "http", url: tracker.url, headers: { Authorization: `Bearer ${TOKEN}` } },
    probe: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/probe.mjs", ...names.slice(2)] },
  };
  writeFiles(path, {
    ".claude-plugin/plugin.json": '{ "name": "team" }',
    ".mcp.json": JSON.stringify({ mcpServers }),
    "probe.mjs": STDIO_SERVER,
    ...Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skill(name, BODY)])),
    ...Object.fromEntries(names.map((name) => [`commands/do-${name}.md`, `${BODY}Now do $ARGUMENTS`])),
  });
  return { ...(await startWorld({ config: { plugins: [{ path }] } })), tracker };
}

/** Times runs that start from a plugin's command. Times are taken at the model, as in `start-and-step`. */
export const plugins: Benchmark = async function* () {
  const worlds = { [USUAL]: await worldWith(USUAL), [USUAL * 10]: await worldWith(USUAL * 10) };
  const kinds = [
    ["A step that loads a skill", (index) => call("skill", { name: `job${index}` }), "Read the code first"],
    ["An MCP tool step by HTTP", (id) => call("mcp__tracker__job0", { id }), "Ticket"],
    ["An MCP tool step by stdio", (id) => call("mcp__probe__where", { id }), "/workspace"],
  ] as const;
  const steps = kinds.flatMap(([, step]) => Array.from({ length: STEPS }, (_, index) => step(index)));

  async function takeTimings(harness: string, size: number) {
    async function ask(repo: string | undefined, ...played: Step[]) {
      const { text, requests } = worlds[size].model.script(...played, "Done.");
      const from = performance.now();
      await worlds[size].admin.ask({ text: `/do-job${size - 1} ${text}`, repo, channel: harness });
      return { text, requests, start: requests[0].at - from };
    }
    // A stdio server runs in the workspace, so a run without a workspace does not wait for it.
    const bare = await ask(undefined);
    const { text, requests, start } = await ask("app", ...steps);
    const [{ system, tools }] = requests;
    const results = resultsIn(requests.at(-1));
    const worked =
      bare.requests[0].tools.includes(`mcp__tracker__job${size - 1}`) &&
      userMessagesIn(requests[0]).join().includes(`Now do ${text}`) &&
      system.includes(`All about job${size - 1}`) &&
      ["tracker", "probe"].every((server) => tools.includes(`mcp__${server}__job${size - 1}`)) &&
      steps.every((_, index) => results[index]?.includes(kinds[Math.floor(index / STEPS)][2]));
    if (!worked) throw new Error(`The model did not get all of the plugin: ${results}`);
    const times = gaps(requests.map((request) => request.at));
    return Object.fromEntries([
      [`A plugin's command to first model call, with no workspace, ${harness}`, bare.start],
      [`A plugin's command to first model call, with a stdio server, ${harness}`, start],
      ...kinds.map(([name], index) => [`${name}, ${harness}`, median(times.slice(index * STEPS, (index + 1) * STEPS))]),
    ]);
  }

  for (const harness of HARNESSES)
    yield* compareSizes(
      USUAL,
      (size) => `${size} skills, ${size} commands and ${size * 2} MCP tools`,
      (size) => takeTimings(harness, size),
      5,
    );
  for (const { stop, tracker } of Object.values(worlds)) {
    await stop();
    tracker.close();
  }
};
