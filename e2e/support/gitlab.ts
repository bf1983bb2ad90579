import { hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createRepo, git, scratchFolder } from "./files.ts";
import { gitPassword, serveRepos } from "./git-http.ts";
import { paged } from "./github-rest.ts";

const PROJECT = "acme/platform/api";
const PROJECT_ID = 41;
const LEVELS = { read: 20, write: 30, admin: 40 };
const refused = (status, message) => ({ status, json: { message } });
const now = () => new Date().toISOString();

/** Starts a fake GitLab with one project, in a subgroup. Its repo is real. `roles` must include the bot, `robo`. */
export async function startGitLab(files, roles) {
  const root = scratchFolder("gitlab");
  const folder = join(root, `${PROJECT}.git`);
  const clone = createRepo(files);
  git(root, "clone", "-q", "--bare", clone, folder);
  git(clone, "remote", "add", "origin", folder);
  const token = `glpat-${crypto.randomUUID()}`;
  const users = Object.keys(roles).map((username, index) => ({ id: 500 + index, username, state: "active" }));
  const user = (login) => users.find(({ username }) => username === login);
  const lists = { issues: [], merge_requests: [] };
  const statuses = [];
  /** The quick actions that a post has run. */
  const quickActions = [];
  const protectedBranches = new Set();
  let lastId = 9000;

  function tip(branch) {
    try {
      return readFileSync(join(folder, "refs/heads", branch), "utf8").trim();
    } catch {
      return git(folder, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`) || undefined;
    }
  }
  const runQuickActions = (text) =>
    quickActions.push(...(text?.replaceAll("\r", "").match(/^\/[a-z_]+(?=\s|$)/gm) ?? []));

  /** Issues and merge requests are numbered apart. */
  function add(kind, by, fields) {
    const iid = lists[kind].length + 1;
    const web_url = `${url}/${PROJECT}/-/${kind}/${iid}`;
    const item = {
      id: ++lastId,
      iid,
      web_url,
      state: "opened",
      author: user(by),
      labels: [],
      assignees: [],
      description: null,
    };
    runQuickActions(fields.description);
    lists[kind].push(
      Object.assign(item, { created_at: now(), updated_at: now(), discussions: [], labelEvents: [] }, fields),
    );
    return item;
  }

  function addNote(item, by, body, { discussion, ...more } = {}) {
    runQuickActions(body);
    const type = more.position ? "DiffNote" : discussion ? "DiscussionNote" : null;
    const note = {
      id: ++lastId,
      type,
      body,
      author: user(by),
      system: false,
      internal: false,
      created_at: now(),
      updated_at: now(),
      ...more,
    };
    if (discussion) {
      // A reply turns a single comment into a thread.
      discussion.notes[0].type ??= "DiscussionNote";
      discussion.notes.push(note);
    } else item.discussions.push({ id: hash("sha1", String(lastId)), notes: [note] });
    // A comment moves the time of its issue or merge request at most once a minute.
    if (note.system || Date.now() - Date.parse(item.updated_at) > 60_000) item.updated_at = now();
    return note;
  }

  function sync(request) {
    const sha = tip(request.source_branch);
    if (sha && sha !== request.sha) {
      git(folder, "update-ref", `refs/merge-requests/${request.iid}/head`, sha);
      const base_sha = git(folder, "merge-base", request.target_branch, sha);
      Object.assign(request, { sha, updated_at: now(), diff_refs: { base_sha, start_sha: base_sha, head_sha: sha } });
    }
    return Object.assign(request, { draft: /^Draft:/i.test(request.title) });
  }

  const addRequest = (by, fields) =>
    sync(
      add("merge_requests", by, {
        source_project_id: PROJECT_ID,
        target_project_id: PROJECT_ID,
        merged_at: null,
        closed_at: null,
        head_pipeline: null,
        ...fields,
      }),
    );

  function diffsOf({ target_branch, sha }) {
    const patches = git(folder, "diff", "-U0", `${target_branch}...${sha}`).split(/^(?=diff --git )/m);
    return patches.map((patch) => ({ new_path: / b\/(.*)/.exec(patch)?.[1], diff: patch.slice(patch.indexOf("@@")) }));
  }

  function discuss(request, { body, position }) {
    const { diff = "" } = diffsOf(request).find(({ new_path }) => new_path === position.new_path) ?? {};
    const line = Number(position.new_line);
    const isAdded = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)].some(
      ([, start, count = 1]) => line >= +start && line < +start + +count,
    );
    if (!["base_sha", "start_sha", "head_sha", "position_type"].every((key) => position[key]) || !isAdded)
      return refused(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}');
    addNote(request, "robo", body, { position: { ...position, new_line: line } });
    return { status: 201, json: request.discussions.at(-1) };
  }

  function handleProject(method, path, address, body) {
    const query = (key) => address.searchParams.get(key);
    const [, kind, id, , subId] = path.split("/");
    const item = lists[kind]?.[id - 1];
    for (const request of lists.merge_requests) sync(request);
    const shown = ({ discussions: _notes, labelEvents: _events, ...rest }) => rest;
    const matches = (each) =>
      each.updated_at >= (query("updated_after") ?? "") &&
      ["state", "source_branch"].every((key) => !query(key) || each[key] === query(key));
    const created = (json) => json && { status: 201, json };
    const listed = ({ diff_refs: _refs, head_pipeline: _pipeline, ...rest }) => shown(rest);
    const list = () => paged(address, lists[kind].filter(matches).map(listed));
    const member = users.find((each) => each.id === Number(path.split("/").at(-1)));
    const routes = {
      "GET ": () => ({ json: { id: PROJECT_ID, path_with_namespace: PROJECT } }),
      "GET /members/all/N": () =>
        LEVELS[roles[member?.username]] && { json: { ...member, access_level: LEVELS[roles[member.username]] } },
      "GET /issues": list,
      "GET /merge_requests": list,
      "POST /merge_requests": () => {
        if (!body.title || !tip(body.source_branch) || !tip(body.target_branch)) return refused(400, ["Invalid"]);
        const isOpen = lists.merge_requests.some(
          (each) => each.state === "opened" && each.source_branch === body.source_branch,
        );
        return isOpen
          ? refused(409, ["Another open merge request already exists"])
          : created(shown(addRequest("robo", body)));
      },
      "GET /ITEM": () => ({ json: shown(item) }),
      "PUT /ITEM": () =>
        runQuickActions(body.description) >= 0 && {
          json: shown(sync(Object.assign(item, body, { updated_at: now() }))),
        },
      "GET /ITEM/diffs": () => paged(address, diffsOf(item)),
      "GET /ITEM/resource_label_events": () => paged(address, item.labelEvents),
      "GET /ITEM/notes": () =>
        paged(
          address,
          item.discussions.flatMap(({ notes }) => notes),
        ),
      "POST /ITEM/notes": () => created(addNote(item, "robo", body.body)),
      "GET /ITEM/discussions": () => paged(address, item.discussions),
      "POST /ITEM/discussions": () => discuss(item, body),
      "POST /ITEM/discussions/N/notes": () => {
        const discussion = item.discussions.find((each) => each.id === subId);
        return discussion && created(addNote(item, "robo", body.body, { discussion }));
      },
      "GET /repository/commits/N/statuses": () =>
        paged(
          address,
          statuses.filter(({ sha }) => path.includes(sha)),
        ),
      "GET /jobs/N/trace": () => ({ text: statuses.find((status) => status.id === Number(id)).log }),
    };
    if (method === "POST" && /\/(notes|discussions)$/.test(path) && !body.body?.trim())
      return refused(400, "body is missing");
    if (body.title?.length > 255) return refused(400, { title: ["is too long (maximum is 255 characters)"] });
    const branch = decodeURIComponent(/^\/repository\/branches\/([^/]+)$/.exec(path)?.[1] ?? "");
    if (branch) return tip(branch) && { json: { name: branch, protected: protectedBranches.has(branch) } };
    const [, ref] = /^\/repository\/commits\/([^/]+)$/.exec(path) ?? [];
    if (ref) return tip(decodeURIComponent(ref)) && { json: { id: tip(decodeURIComponent(ref)) } };
    const route = (item ? path.replace(`${kind}/${id}`, "ITEM") : path).replace(/\/[0-9a-f]*\d[0-9a-f]*(?=\/|$)/, "/N");
    return routes[`${method} ${route}`]?.();
  }

  async function readBody(request, bytes) {
    const type = request.headers["content-type"];
    if (!type?.startsWith("multipart/")) return bytes.length > 0 ? JSON.parse(bytes) : {};
    const fields = [...(await new Response(bytes, { headers: { "content-type": type } }).formData())];
    const position = fields.flatMap(([key, value]) => (key.startsWith("position[") ? [[key.slice(9, -1), value]] : []));
    return { ...Object.fromEntries(fields), position: Object.fromEntries(position) };
  }

  function handleApi(request, address, body) {
    if (request.headers.authorization !== `Bearer ${token}`) return refused(401, "401 Unauthorized");
    const path = address.pathname.replace("/api/v4", "");
    const project = `/projects/${encodeURIComponent(PROJECT)}`;
    if (path.startsWith(project)) return handleProject(request.method, path.slice(project.length), address, body);
    const json = {
      "/user": user("robo"),
      "/users": users.filter(({ username }) => username === address.searchParams.get("username")),
      "/personal_access_tokens/self": { scopes: ["api"], user_id: user("robo").id },
    }[path];
    return json && { json };
  }

  const server = createServer(async (request, response) => {
    const address = new URL(request.url, url);
    const bytes = await buffer(request);
    if (address.pathname.startsWith(`/${PROJECT}.git/`)) {
      if (gitPassword(request) !== token) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
      for (const each of lists.merge_requests) sync(each);
      return serveRepos(root, request, response, address, bytes);
    }
    const {
      status = 200,
      json,
      text,
      headers,
    } = handleApi(request, address, await readBody(request, bytes)) || refused(404, "404 Not found");
    response
      .writeHead(status, { "content-type": json ? "application/json" : "text/plain", ...headers })
      .end(text ?? JSON.stringify(json));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  return {
    ...{ url, token, clone, lists, quickActions, protectedBranches, user, add, addNote, addRequest, sync },
    repoUrl: `${url}/${PROJECT}.git`,
    project: { id: PROJECT_ID, path_with_namespace: PROJECT },
    addJob(sha, name, status, log) {
      statuses.push({
        id: ++lastId,
        sha,
        name,
        status,
        log,
        allow_failure: false,
        description: null,
        target_url: null,
      });
    },
    addLabel(issue, by, name) {
      issue.labelEvents.push({ id: ++lastId, action: "add", label: { name }, user: user(by), created_at: now() });
      Object.assign(issue, { labels: [...issue.labels, name], updated_at: now() });
    },
    close: () => server.close().closeAllConnections(),
  };
}
