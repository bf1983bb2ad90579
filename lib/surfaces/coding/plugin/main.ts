// Loaded into a person's own OpenCode, in every project. It does nothing in one that `coding install` has not paired.
import { server } from "./version-1.ts";
import { setup } from "./version-2.ts";

export default { id: "switchboard-memory", server, setup };
