import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { bundledProgram } from "#engine/harness/opencode/program.ts";
import { scratchFolder, writeFiles } from "./files.ts";
import { MODEL_KEY } from "./model.ts";
import { opencode1 } from "./opencode1.ts";

const DISABLED_FEATURES = [
  "MODELS_FETCH",
  "AUTOUPDATE",
  "CLAUDE_CODE",
  "FILEWATCHER",
  "FFF",
  "LSP_DOWNLOAD",
  "DEFAULT_PLUGINS",
  "EXTERNAL_SKILLS",
];

/** Sets up OpenCode as a user would run it, with a separate home folder. It contacts only the scripted model. */
export function ownOpenCode(version, model) {
  const home = scratchFolder("person");
  const settings = { baseURL: model.url, apiKey: MODEL_KEY };
  const models = { m: { limit: { context: 100_000, output: 4000 } } };
  const versionConfig =
    version === 1
      ? {
          autoupdate: false,
          snapshot: false,
          enabled_providers: ["bot"],
          agent: { title: { disable: true } },
          provider: { bot: { npm: "@ai-sdk/openai-compatible", options: settings, models } },
        }
      : {
          update: "disable",
          snapshots: false,
          websearch: false,
          agents: { title: { disabled: true } },
          providers: { bot: { package: "@opencode/ai/providers/openai-compatible", settings, models } },
          plugins: ["provider.*", "models.dev", "browser", "websearch.*", "skill", "vcs.*"].map(
            (name) => `-opencode.${name}`,
          ),
        };
  // These files stop OpenCode 1 from trying to install its plugin package.
  writeFiles(home, {
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": JSON.stringify({
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    }),
  });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: "bot/m",
      share: "disabled",
      lsp: false,
      formatter: false,
      ...versionConfig,
    }),
    OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: "1",
    ...Object.fromEntries(DISABLED_FEATURES.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
  };
  const [program, ...args] = version === 1 ? [opencode1(), "run"] : [bundledProgram(), "run", "--standalone"];
  return {
    home,
    /** Plays a script in a new conversation. Returns OpenCode's output and the model requests. */
    async play(cwd, prompt, ...steps) {
      const { text, requests } = model.script(...steps);
      const running = promisify(execFile)(program, [...args, `${prompt} ${text}`], {
        cwd,
        env: { ...env, PWD: cwd },
        timeout: 150_000,
      });
      running.child.stdin.end();
      return { stdout: (await running).stdout, requests };
    },
  };
}
