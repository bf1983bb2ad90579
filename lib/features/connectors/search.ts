import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import { didYouMean } from "#core/suggest.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";

/** Past either limit, the model searches for connectors' tools, and is not sent all of them with every request. */
const MAX_LISTED_TOOLS = 20;
const MAX_LISTED_CHARACTERS = 20_000;
const MAX_DESCRIBED = 5;
const MAX_NAMED = 60;
const SEARCH = "connector_search";
const CALL = "connector_call";

const specOf = ({ name, description, parameters }: Tool): string => JSON.stringify({ name, description, parameters });

/** Splits text at anything but letters and digits, and in camelCase. A plural matches its singular. */
function wordsOf(text: string): Set<string> {
  const spaced = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
  return new Set(spaced.match(/[\p{L}\p{N}]+/gu)?.map((word) => word.replace(/s$/, "")));
}

/** Returns the tools that share a word with the query, best first. A word in the name counts for more. */
function rank(tools: readonly Tool[], query: string): Tool[] {
  const wanted = wordsOf(query);
  const count = (text: string): number => wanted.intersection(wordsOf(text)).size;
  return tools
    .map((found) => ({ found, score: 3 * count(found.name) + count(found.description) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.found.name.length - b.found.name.length)
    .map(({ found }) => found);
}

function listNames(tools: readonly Tool[]): string {
  const more = tools.length > MAX_NAMED ? [`and ${tools.length - MAX_NAMED} more`] : [];
  return [...tools.slice(0, MAX_NAMED).map(({ name }) => name), ...more].join(", ");
}

function searchTool(tools: readonly Tool[], connectors: string): Tool {
  return tool({
    name: SEARCH,
    description: `Find tools of the services that this person has connected: ${connectors}. Returns the best matches with their input schemas. Run one with ${CALL}.`,
    needs: "none",
    private: true,
    input: z.object({ query: z.string().max(500).describe("A few keywords, a service's name or a tool's name") }),
    async run(_context, { query }) {
      const matches = rank(tools, query);
      if (matches.length === 0) return { output: `No tool matches. The tools are: ${listNames(tools)}` };
      const others = matches.slice(MAX_DESCRIBED);
      const rest = others.length > 0 ? [`Search for one of these by name to see its schema: ${listNames(others)}`] : [];
      return { output: [...matches.slice(0, MAX_DESCRIBED).map(specOf), ...rest].join("\n") };
    },
  });
}

function callTool(tools: readonly Tool[]): Tool {
  const names = tools.map(({ name }) => name);
  const input = z.object({
    tool: z.string().describe(`A name that ${SEARCH} returned`),
    input: z.looseObject({}).default({}).describe("The tool's input, which must follow its schema"),
  });
  return {
    ...tool({
      name: CALL,
      description: `Run a tool that ${SEARCH} found.`,
      needs: "none",
      private: true,
      input,
      run: () => Promise.reject(new Error(`A call of ${CALL} is always forwarded.`)),
    }),
    forward(given) {
      const call = parseInput(input, given);
      if (names.includes(call.tool)) return call;
      throw new AppError(
        "not_found",
        `${call.tool} is not a tool that ${SEARCH} finds${didYouMean(call.tool, names) || "."}`,
      );
    },
  };
}

/** Offers connectors' tools directly while the run has few MCP tools, and otherwise behind a search. */
export function offerOrSearch(byConnector: ReadonlyMap<string, readonly Tool[]>, otherMcpTools: number): Tool[] {
  const tools = [...new Map([...byConnector.values()].flat().map((each) => [each.name, each])).values()];
  const fits =
    tools.length + otherMcpTools <= MAX_LISTED_TOOLS && tools.map(specOf).join("").length <= MAX_LISTED_CHARACTERS;
  if (fits || tools.length === 0) return tools;
  const unlisted = tools.map((each) => ({ ...each, unlisted: true }));
  return [searchTool(tools, [...byConnector.keys()].join(", ")), callTool(tools), ...unlisted];
}
