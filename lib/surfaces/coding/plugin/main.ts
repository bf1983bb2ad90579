// The plugin that the user's own OpenCode loads in every project. It does nothing until `coding install` pairs the
// project.
import { server } from "./version-1.ts";
import { setup } from "./version-2.ts";

export default { id: "switchboard-memory", server, setup };
