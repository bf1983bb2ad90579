import { realpathSync } from "node:fs";

/** OpenCode 1's program. It does not ship with the package, so `npm test` installs it. */
export const opencode1 = () => realpathSync(process.env.OPENCODE1);
