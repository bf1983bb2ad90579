import { readFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "./files.ts";

const BOT = { id: 1, login: "switchboard[bot]", type: "Bot" };
const now = () => new Date().toISOString().replace(/\.\d+/, "");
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
export function restRoutes({ id, name, folder, web }, origin, users) {
  const issues = [];
  const pulls = [];
  /** Maps logins to `read`, `write` or `admin`. */
  const roles = new Map();
  /** A check without a `head_sha` is reported for every commit. */
  const checks = [];
  const statuses = [];
  /** Runs of workflows, oldest first. As on GitHub, each is also a check suite, and each of its jobs a check run. */
  const workflowRuns = [];
  const protectedBranches = new Set();
  let lastId = 1000;
  const tryGit = (...args) => {
    try {
      return git(folder, ...args);
    } catch {
      return undefined;
    }
  };
  /** Reads the ref's file if it has one, because most requests need a tip and starting git blocks the test's process. */
  function tip(branch) {
    try {
      return readFileSync(join(folder, "refs/heads", branch), "utf8").trim();
    } catch {
      return tryGit("rev-parse", "--verify", `refs/heads/${branch}`);
    }
  }

  function addIssue(fields) {
    const number = issues.length + 1;
    const issue = { number, state: "open", labels: [], user: BOT, html_url: `${web}/issues/${number}`, comments: [] };
    issues.push(Object.assign(issue, { title: "", events: [], created_at: now(), updated_at: now() }, fields));
    return issue;
  }

  function addComment(issue, fields) {
    issue.updated_at = now();
    issue.comments.push({ id: ++lastId, html_url: issue.html_url, created_at: now(), updated_at: now(), ...fields });
    return issue.comments.at(-1);
  }

  function addEvent(issue, fields) {
    issue.events.push({ id: ++lastId, created_at: now(), ...fields });
    if (fields.label) issue.labels.push(fields.label);
    Object.assign(issue, { updated_at: now() }, fields.assignee && { assignees: [fields.assignee] });
  }

  function addReview(pull, { comments = [], ...fields }) {
    const review = { id: ++lastId, html_url: `${pull.html_url}#review-${lastId}`, submitted_at: now(), ...fields };
    const shared = { pull_request_review_id: review.id, user: review.user, html_url: review.html_url };
    pull.updated_at = now();
    pull.reviews.push({ ...review, comments: comments.map((comment) => ({ id: ++lastId, ...shared, ...comment })) });
    return pull.reviews.at(-1);
  }

  /** `fork` is the head commit of a pull request from a fork. No branch of this repo contains it. */
  function addPull({ head, base, fork, ...fields }) {
    const pull = addIssue({ draft: false, merged_at: null, closed_at: null, ...fields, reviews: [], pull_request: {} });
    pulls.push(pull);
    Object.assign(pull, {
      html_url: `${web}/pull/${pull.number}`,
      node_id: `PR_${pull.number}`,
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
    return { json: addReview(pull, { ...body, user: BOT, state: "COMMENTED" }) };
  }

  function graphql({ query, variables }) {
    const pull =
      query.includes("markPullRequestReadyForReview") && pulls.find(({ node_id }) => node_id === variables.id);
    if (!pull) return { json: { data: null, errors: [{ type: "NOT_FOUND", message: "Could not resolve to a node" }] } };
    pull.draft = false;
    return { json: { data: { markPullRequestReadyForReview: { clientMutationId: null } } } };
  }

  function rest(line, address, body) {
    const query = (key) => address.searchParams.get(key);
    const issue = issues[Number(/\/(?:issues|pulls)\/(\d+)/.exec(line)?.[1]) - 1];
    const pull = issue?.sync?.();
    const [, ref] = /\/commits\/(.+)\//.exec(line) ?? [];
    const pagedWithTotal = (field, items, more) =>
      paged(address, items, (page) => ({ total_count: items.length, [field]: page, ...more }));
    const routes = {
      "GET ": () => ({ json: { id, full_name: name } }),
      "GET /issues": () =>
        paged(
          address,
          issues.filter(({ updated_at }) => updated_at >= query("since")),
        ),
      "GET /issues/N": () => issue && { json: issue },
      "GET /issues/N/comments": () => issue && paged(address, issue.comments),
      "POST /issues/N/comments": () => issue && { status: 201, json: addComment(issue, { ...body, user: BOT }) },
      "GET /issues/N/events": () => issue && paged(address, issue.events),
      "POST /pulls/N/comments/N/replies": () => {
        const id = Number(/(\d+)\/replies/.exec(line)[1]);
        const first = pull?.reviews
          .flatMap((item) => item.comments)
          .find((item) => item.id === id && !item.in_reply_to_id);
        const comments = first && [{ ...body, path: first.path, line: first.line, in_reply_to_id: id }];
        return (
          comments && {
            status: 201,
            json: addReview(pull, { body: "", user: BOT, state: "COMMENTED", comments }).comments[0],
          }
        );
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
      "GET /commits/N/check-runs": () =>
        pagedWithTotal(
          "check_runs",
          checks.filter(({ head_sha = ref }) => head_sha === ref),
        ),
      "GET /commits/N/check-suites": () =>
        pagedWithTotal("check_suites", [
          { status: "queued", latest_check_runs_count: 0 },
          ...workflowRuns.map(suiteOf),
        ]),
      "GET /commits/N/status": () => pagedWithTotal("statuses", statuses, { url: address.href, sha: tip(ref) ?? ref }),
      "GET /actions/runs": () =>
        pagedWithTotal("workflow_runs", /^[0-9a-f]{40}$/.test(query("head_sha")) ? workflowRuns.toReversed() : []),
      "GET /actions/runs/N/jobs": () => pagedWithTotal("jobs", jobsOf(Number(/\d+/.exec(line)[0]))),
      "GET /actions/jobs/N/logs": () => ({
        status: 302,
        headers: { location: `${origin}/logs?job=${/\d+/.exec(line)[0]}` },
      }),
    };
    const branch = decodeURIComponent(/^GET \/branches\/(.+)/.exec(line)?.[1] ?? "");
    if (branch) return tip(branch) && { json: { name: branch, protected: protectedBranches.has(branch) } };
    const [, login] = /^GET \/collaborators\/(.+)\/permission$/.exec(line) ?? [];
    if (login) return users.has(login) && { json: { permission: roles.get(login) ?? "none", user: users.get(login) } };
    return routes[line.replace(/(?<=\/commits)\/.+(?=\/)|\/\d+(?=\/|$)/g, "/N")]?.();
  }

  const adders = { addIssue, addComment, addEvent, addPull, addReview, addWorkflowRun };
  return { issues, pulls, roles, checks, statuses, workflowRuns, protectedBranches, ...adders, rest, graphql };
}
