import { realpathSync } from "node:fs";

/** Returns the path of the OpenCode 1 executable. It does not ship with the package, so `npm test` installs it. */
export const opencode1 = () => realpathSync(process.env.OPENCODE1);
