import type { Arguments } from "../options.ts";
import { onBranch } from "./git-facts.ts";
import { currentFolder, optionPaths, type Programs, type RestrictedAction } from "./program.ts";

const GH_FIELDS = "-f --raw-field -F --field";
const CURL_DATA = "-d --data --data-raw --data-binary --json";

/** Returns the restricted action that a GitHub API request performs, if any. A GET never performs one. */
function apiAct(method: string | undefined, urls: string[], body: string): RestrictedAction | undefined {
  if ((method?.toUpperCase() ?? (body ? "POST" : "GET")) === "GET") return undefined;
  const isTo = (path: RegExp): boolean => urls.some((url) => path.test(url.slice(0, 2000).replace(/\/?(\?.*)?$/s, "")));
  const approves = /\bevent["']?\s*[=:]\s*["']?APPROVE\b/.test(body);
  if (isTo(/\/pulls\/[^/]+\/merge$|\brepos\/[^/]+(\/[^/]+)?\/merges$/)) return "merge";
  if (isTo(/\/pulls\/[^/]+\/reviews(\/[^/]+\/events)?$/)) return approves ? "approve" : undefined;
  if (!isTo(/(^|\/)graphql$/) || !/\bmutation\b/.test(body)) return undefined;
  if (/\b(mergePullRequest|enablePullRequestAutoMerge|enqueuePullRequest|mergeBranch)\s*\(/.test(body)) return "merge";
  return approves && /\b(add|submit)PullRequestReview\s*\(/.test(body) ? "approve" : undefined;
}

function ghApi(args: Arguments, stdin: string): RestrictedAction | undefined {
  const body = [...args.values(GH_FIELDS), args.has("--input") ? stdin : ""].join(" ").trim();
  return apiAct(args.values("-X --method").at(-1), args.operands, body);
}

function curl(args: Arguments, stdin: string): RestrictedAction | undefined {
  const body = args.values(CURL_DATA).map((data) => (data === "@-" ? stdin : data));
  // Only GitHub's URLs count, because the project's own server may have similar routes.
  const urls = [...args.operands, ...args.values("--url")].filter((url) => /api\.github\.com|\/api\/v3\//.test(url));
  return apiAct(args.values("-X --request").at(-1), urls, body.join(" "));
}

const TEXTS = "-R --repo -b --body -F --body-file -t --subject --title";

/** Programs that talk to GitHub or GitLab. */
export const FORGES: Programs = {
  gh: {
    valued: "-R --repo",
    subcommands: {
      pr: {
        valued: "-R --repo",
        subcommands: {
          merge: { valued: TEXTS, unless: "-h --disable-auto", act: "merge" },
          review: { valued: TEXTS, when: "-a --approve", act: "approve" },
          "create new edit close reopen ready": { valued: TEXTS, unless: "-h --dry-run", act: "publish" },
          "checkout co": { writes: currentFolder, repoAfter: () => onBranch() },
        },
      },
      release: { valued: "-R --repo", subcommands: { "create new upload edit delete": { act: "publish" } } },
      gist: { subcommands: { "create new": { act: "publish" } } },
      api: { valued: `-X --method ${GH_FIELDS} -H --header --input -q --jq -t --template --hostname`, act: ghApi },
    },
  },
  glab: {
    valued: "-R --repo",
    subcommands: {
      mr: { valued: "-R --repo", subcommands: { "merge accept": { act: "merge" }, approve: { act: "approve" } } },
      release: { subcommands: { "create upload": { act: "publish" } } },
    },
  },
  curl: {
    valued: `-X --request ${CURL_DATA} -H --header -o --output --output-dir -u --user -w -A -m -F -T -b -c -e -x --url`,
    chdir: "--output-dir",
    act: curl,
    reads: (args) => [
      ...args.values("-T"),
      ...args.values(`${CURL_DATA} -F`).flatMap((value) => /^(?:[^=]*=)?@([^;]+)/.exec(value)?.[1] ?? []),
    ],
    writes: (args) => (args.has("-O --remote-name") ? currentFolder() : optionPaths("-o --output")(args)),
  },
};
