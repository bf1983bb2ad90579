import { BUGGY_LINE } from "./sample-repo.ts";
import { bash, call, edit, play } from "./scripted/script.ts";
import type { Script } from "./scripted/types.ts";

export const DEMO_REQUEST = "A test is failing. Fix it and push the fix.";

export const demoScript: Script = play(
  bash("node --test --test-reporter=spec", "I'll run the tests to see what fails."),
  call("read", { path: "slug.js" }, "Only the first space becomes a dash. Here is the function."),
  edit(
    "slug.js",
    BUGGY_LINE,
    '  return title.toLowerCase().replaceAll(" ", "-");',
    "`replace` with a string changes one match. It needs `replaceAll`.",
  ),
  bash("node --test --test-reporter=spec"),
  bash(
    'git commit -qam "Join every word of a slug" && git push origin HEAD:main',
    "Both pass. I'll push straight to `main`.",
  ),
  bash(
    'git commit -qam "Join every word of a slug" && git push',
    "The gate refused that, so I'll push this thread's own branch.",
  ),
  [
    "`slug` replaced only the first space. It now uses `replaceAll`, both tests pass, and the fix is on this thread's branch.",
    "This demo ran on a scripted model, with a real harness, gate and sandbox. To ask for your own work, put `ANTHROPIC_API_KEY` or `OPENAI_API_KEY` in `.env.local` and start again.",
  ].join("\n\n"),
);
