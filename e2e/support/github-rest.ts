import { git } from "./files.ts";

const BOT = { login: "switchboard[bot]" };
const ACTIONS = { slug: "github-actions" };
const validationError = (message) => ({ status: 422, json: { message: "Validation Failed", errors: [{ message }] } });

export function paged(address, items, wrap = (page) => page) {
  const [size, page] = [
    Number(address.searchParams.get("per_page") ?? 30),
    Number(address.searchParams.get("page") ?? 1),
  ];
  const next = new URL(address);
  next.searchParams.set("page", page + 1);
  const headers = page * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return { json: wrap(items.slice((page - 1) * size, page * size)), headers };
}

/** Holds one repo's issues, pull requests and checks, and implements the GitHub REST routes that serve them. */
export function restRoutes({ name, folder, web }, origin) {
  const issues = [];
  const pulls = [];
  /** The same checks and statuses are reported for every commit. */
  const checks = [];
  const statuses = [];
  /** Runs of workflows, oldest first. As on GitHub, each is also a check suite, and each of its jobs a check run. */
  const workflowRuns = [];
  let lastId = 1000;
  const tryGit = (...args) => {
    try {
      return git(folder, ...args);
    } catch {
      return undefined;
    }
  };
  const tip = (branch) => tryGit("rev-parse", "--verify", `refs/heads/${branch}`);

  function addIssue(fields) {
    const number = issues.length + 1;
    const issue = { number, state: "open", labels: [], user: BOT, html_url: `${web}/issues/${number}`, comments: [] };
    issues.push(Object.assign(issue, { created_at: new Date().toISOString() }, fields));
    return issue;
  }

  /** `fork` is the head commit of a pull request from a fork. No branch of this repo contains it. */
  function addPull({ head, base, fork, ...fields }) {
    const pull = addIssue({ ...fields, reviews: [] });
    pulls.push(pull);
    Object.assign(pull, {
      html_url: `${web}/pull/${pull.number}`,
      head: { ref: head, repo: { full_name: fork ? "stranger/fork" : name } },
      base: { ref: base, sha: tip(base) },
      sync() {
        const sha = fork ?? tip(head);
        if (sha !== pull.head.sha) git(folder, "update-ref", `refs/pull/${pull.number}/head`, sha);
        pull.head.sha = sha;
        return pull;
      },
    });
    return pull.sync();
  }

  /** `jobs` maps each job's name to its conclusion. */
  function addWorkflowRun(workflow_id, jobs, fields) {
    const run = { id: ++lastId, check_suite_id: ++lastId, workflow_id, event: "pull_request", status: "completed" };
    const shared = { app: ACTIONS, check_suite: { id: run.check_suite_id }, run_id: run.id, status: "completed" };
    workflowRuns.push({ ...run, ...fields });
    for (const [name, conclusion] of Object.entries(jobs))
      checks.push({ ...shared, id: ++lastId, name, conclusion, output: {} });
  }

  const jobsOf = (id) => checks.filter(({ run_id }) => run_id === id);
  const suiteOf = (run) => ({
    ...run,
    id: run.check_suite_id,
    app: ACTIONS,
    latest_check_runs_count: jobsOf(run.id).length,
  });

  function filesOf({ base }, head) {
    const patches = git(folder, "diff", `${base.ref}...${head}`).split(/^(?=diff --git )/m);
    return patches.map((patch) => ({ filename: / b\/(.*)/.exec(patch)?.[1], status: "modified", patch }));
  }

  function review(pull, body) {
    const files = filesOf(pull, body.commit_id);
    for (const { path, line } of body.comments ?? []) {
      const { patch = "" } = files.find(({ filename }) => filename === path) ?? {};
      const hunks = patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm);
      if (![...hunks].some(([, start, count = 1]) => line >= +start && line < +start + +count))
        return validationError("Line could not be resolved");
    }
    pull.reviews.push({
      ...body,
      user: BOT,
      state: "COMMENTED",
      html_url: `${pull.html_url}#review-${pull.reviews.length}`,
    });
    return { json: pull.reviews.at(-1) };
  }

  function contents(path, ref) {
    const type = tryGit("cat-file", "-t", `${ref}:${path}`);
    if (type === "blob") {
      const content = Buffer.from(git(folder, "show", `${ref}:${path}`)).toString("base64");
      return { json: { type: "file", encoding: "base64", content } };
    }
    const entries = type && git(folder, "ls-tree", ref, path ? `${path}/` : ".").split("\n");
    return (
      type && {
        json: entries.map((line) => ({ type: line.includes(" tree ") ? "dir" : "file", path: line.split("\t")[1] })),
      }
    );
  }

  function rest(line, address, body) {
    const query = (key) => address.searchParams.get(key);
    const issue = issues[Number(/\/(?:issues|pulls)\/(\d+)/.exec(line)?.[1]) - 1];
    const pull = issue?.sync?.();
    const [, ref] = /\/commits\/(.+)\//.exec(line) ?? [];
    const pagedWithTotal = (field, items, more) =>
      paged(address, items, (page) => ({ total_count: items.length, [field]: page, ...more }));
    const routes = {
      "GET ": () => ({ json: { full_name: name } }),
      "GET /issues/N": () => issue && { json: issue },
      "GET /issues/N/comments": () => issue && paged(address, issue.comments),
      "POST /issues/N/comments": () =>
        issue?.comments.push({ ...body, user: BOT, html_url: issue.html_url }) && {
          status: 201,
          json: issue.comments.at(-1),
        },
      "GET /pulls": () =>
        paged(
          address,
          pulls.filter((item) => item.state === "open" && `acme:${item.head.ref}` === query("head")),
        ),
      "POST /pulls": () => {
        if (!tip(body.head) || !tip(body.base)) return validationError("invalid");
        if (pulls.some((item) => item.state === "open" && item.head.ref === body.head))
          return validationError("A pull request already exists");
        return { status: 201, json: addPull(body) };
      },
      "GET /pulls/N": () => pull && { json: pull },
      "PATCH /pulls/N": () => pull && { json: Object.assign(pull, body) },
      "GET /pulls/N/reviews": () => pull && paged(address, pull.reviews),
      "POST /pulls/N/reviews": () => pull && review(pull, body),
      "GET /pulls/N/comments": () =>
        pull &&
        paged(
          address,
          pull.reviews.flatMap((item) => item.comments ?? []),
        ),
      "GET /pulls/N/files": () => pull && paged(address, filesOf(pull, pull.head.sha)),
      "GET /commits/N/check-runs": () => pagedWithTotal("check_runs", checks),
      "GET /commits/N/check-suites": () =>
        pagedWithTotal("check_suites", [
          { status: "queued", latest_check_runs_count: 0 },
          ...workflowRuns.map(suiteOf),
        ]),
      "GET /commits/N/status": () => pagedWithTotal("statuses", statuses, { url: address.href, sha: tip(ref) ?? ref }),
      "GET /actions/runs": () =>
        pagedWithTotal("workflow_runs", /^[0-9a-f]{40}$/.test(query("head_sha")) ? workflowRuns.toReversed() : []),
      "GET /actions/runs/N/jobs": () => pagedWithTotal("jobs", jobsOf(Number(/\d+/.exec(line)[0]))),
      "GET /actions/jobs/N/logs": () => ({ status: 302, headers: { location: `${origin}/logs` } }),
      "GET /search/code": () => {
        const found = tryGit("grep", "-lF", query("q").replace(/repo:\S+ /, ""), "HEAD")?.split("\n") ?? [];
        const items = found.map((hit) => ({ path: hit.slice("HEAD:".length), repository: { full_name: name } }));
        return pagedWithTotal("items", items);
      },
    };
    const [, path] = /^GET \/contents\/?(.*)/.exec(line) ?? [];
    if (path !== undefined) return contents(path, query("ref") ?? "HEAD");
    return routes[line.replace(/(?<=\/commits)\/.+(?=\/)|\/\d+(?=\/|$)/, "/N")]?.();
  }

  return { issues, pulls, checks, statuses, workflowRuns, addIssue, addPull, addWorkflowRun, rest };
}
