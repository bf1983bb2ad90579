import { feature } from "#core/feature.ts";
import { turnRoute } from "./route.ts";

export const acp = feature({
  routes: { acp: turnRoute },
  programs: [
    {
      name: "acp",
      summary: "Let an editor chat with a thread, by the Agent Client Protocol on stdio",
      run: async (args: string[]): Promise<number> => (await import("./program.ts")).serveEditor(args),
    },
  ],
});
