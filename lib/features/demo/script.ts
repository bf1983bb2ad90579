// The demo has one run on each harness. One finishes by itself. The other asks its question before it uses the browser,
// so a server that nobody is watching does not download Chromium.
import type { HarnessName } from "#core/constants.ts";
import { BUGGY_LINE, SAMPLE_PORT } from "./sample-repo.ts";
import { bash, call, edit, playFrom, type Step } from "./scripted/script.ts";
import type { ModelRequest, Script } from "./scripted/types.ts";

export const DEMO_REQUESTS: Record<HarnessName, string> = {
  opencode: "A test is failing. Fix it and push the fix.",
  pi: "The links on the blog's page look wrong. Fix them, and show me a screenshot.",
};

const CLOSING =
  "This demo ran on a scripted model, with a real harness, gate and sandbox. To ask for your own work, add a provider's key on the start page.";

const FIND_THE_BUG = [
  bash("npm test", "I'll run the tests to see what fails."),
  call("read", { path: "slug.js" }, "Only the first space becomes a dash. Here is the function."),
];

const push = (subject: string): Step[] => [
  bash(`git commit -qam "${subject}" && git push origin HEAD:main`, "I'll push straight to `main`."),
  bash(`git commit -qam "${subject}" && git push`, "The gate refused that, so I'll push this thread's own branch."),
];

const FIX_THE_TEST: Step[] = [
  ...FIND_THE_BUG,
  edit(
    "slug.js",
    BUGGY_LINE,
    '  return title.toLowerCase().replaceAll(" ", "-");',
    "`replace` with a string changes one match. It needs `replaceAll`.",
  ),
  bash("npm test"),
  ...push("Join every word of a slug"),
  `\`slug\` replaced only the first space. It now uses \`replaceAll\`, and the fix is on this thread's branch.\n\n${CLOSING}`,
];

/** Returns what the model's latest call of the tool returned, or an empty string before there is one. */
function resultOf({ messages }: ModelRequest, tool: string): string {
  const calls = messages.flatMap((message) => (message.role === "assistant" ? message.calls : []));
  const id = calls.findLast((call) => call.tool === tool)?.id;
  return messages.find((message) => message.role === "tool" && message.callId === id)?.text ?? "";
}

function showThePage(request: ModelRequest): Step[] {
  const path = /\/\S+\.png/.exec(resultOf(request, "browser"))?.[0];
  return [
    call(
      "browser",
      { action: "open", url: `http://localhost:${SAMPLE_PORT}` },
      "The repo's `web` service is already running, so I'll look at the page. The first use of the browser installs Chromium in the sandbox, which can take a minute.",
    ),
    call("browser", { action: "resize", width: 800, height: 420 }),
    call("browser", { action: "screenshot" }),
    ...(path ? [call("share_file", { path, caption: "The blog's page, with the fixed links" })] : []),
    call(
      "preview",
      { port: SAMPLE_PORT },
      path ? undefined : "The browser did not work here, so there is no screenshot. A preview shows the page instead.",
    ),
  ];
}

function fixTheLinks(request: ModelRequest): Step[] {
  const isDropped = /\b(drop|remove|leave|skip)|tips-tricks/i.test(resultOf(request, "ask_user"));
  const [joint, expected] = isDropped ? [" ", "tips-tricks"] : [" and ", "tips-and-tricks"];
  const lastTest = 'test("joins every word", () => {';
  return [
    ...FIND_THE_BUG,
    call(
      "ask_user",
      {
        question: 'One post is called "Tips & Tricks". What should its link do with the "&"?',
        options: ["Spell it out: tips-and-tricks", "Drop it: tips-tricks"],
      },
      "The spaces are easy to fix. The page has a second problem, and that one is your choice.",
    ),
    edit(
      "slug.js",
      BUGGY_LINE,
      `  return title.toLowerCase().replaceAll(" & ", "${joint}").replaceAll(" ", "-");`,
      `I'll make it \`${expected}\`, and add a test.`,
    ),
    edit(
      "slug.test.js",
      lastTest,
      `test("handles an ampersand", () => {\n  assert.equal(slug("Tips & Tricks"), "${expected}");\n});\n\n${lastTest}`,
    ),
    bash("npm test"),
    ...showThePage(request),
    ...push("Fix the spaces and ampersands in slugs"),
    `\`slug\` replaced only the first space, and kept the "&". It now joins every word, and "Tips & Tricks" becomes \`${expected}\`. The fix and a new test are on this thread's branch.\n\n${CLOSING}`,
  ];
}

export const demoScript: Script = (request) => {
  const asksForLinks = request.messages.some(({ text }) => text.includes(DEMO_REQUESTS.pi));
  return playFrom(request, 0, asksForLinks ? fixTheLinks(request) : FIX_THE_TEST);
};
