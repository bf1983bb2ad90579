import { z } from "zod";

export const searchBlock = z
  .strictObject({
    provider: z.enum(["exa", "searxng"]).describe("The service that receives the queries"),
    url: z
      .url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" })
      .optional()
      .describe("The address of your SearXNG. For Exa, it replaces https://mcp.exa.ai/mcp"),
  })
  .refine(({ provider, url }) => provider !== "searxng" || url, {
    path: ["url"],
    error: "searxng needs the address of your instance",
  })
  .optional()
  .describe("Turns on web_search. Agents' queries then leave your network");

export type SearchSettings = NonNullable<z.output<typeof searchBlock>>;
