import { expect, test } from "vitest";
import { offerOrSearch } from "./search.ts";

const tool = (name, description = "") => ({ name: `mcp__t__${name}`, description, parameters: { type: "object" } });
const filler = Array.from({ length: 30 }, (_, index) => tool(`job${index}`, "Runs a job"));
const offer = (tools, others = 0) => offerOrSearch(new Map([["t", tools]]), others);
const listed = (tools) => tools.filter(({ unlisted }) => !unlisted).map(({ name }) => name);

test("a few small tools are listed, and many or large ones are searched for", () => {
  const pair = ["connector_search", "connector_call"];
  expect(listed(offer([tool("find")]))).toEqual(["mcp__t__find"]);
  expect(listed(offer(filler))).toEqual(pair);
  expect(listed(offer([tool("find")], 20))).toEqual(pair);
  expect(listed(offer([tool("find", "x".repeat(20_000))]))).toEqual(pair);
  expect(offer([], 100)).toEqual([]);
});

test("a search puts names before descriptions, and names the tools when nothing matches", async () => {
  const [search] = offer([...filler, tool("comment", "Comment on an issue"), tool("listIssues")]);
  const find = async (query) => (await search.run({}, { query })).output.split("\n");
  expect((await find("issue")).map((line) => JSON.parse(line).name)).toEqual(["mcp__t__listIssues", "mcp__t__comment"]);
  expect(JSON.parse((await find("mcp__t__job17"))[0]).name).toBe("mcp__t__job17");
  expect(await find("weather")).toEqual([expect.stringMatching(/^No tool matches.*mcp__t__listIssues$/)]);
});

test("connector_call reaches connectors' tools and no others", () => {
  const [, call] = offer(filler);
  expect(call.forward({ tool: "mcp__t__job1" })).toEqual({ tool: "mcp__t__job1", input: {} });
  expect(() => call.forward({ tool: "bash", input: { command: "ls" } })).toThrow("bash is not a tool");
});
