import { feature } from "#core/feature.ts";
import { attachRoute } from "./route.ts";
import { awaitTerminal } from "./seat.ts";

export const attach = feature({
  routes: { attach: attachRoute },
  async start(services) {
    services.awaitTerminal = (...opening) => awaitTerminal(services, ...opening);
    return undefined;
  },
  programs: [
    {
      name: "attach",
      summary: "Continue a thread in pi's or OpenCode's own terminal UI",
      run: async (args: string[]): Promise<number> => (await import("./program.ts")).attachTerminal(args),
    },
  ],
});
