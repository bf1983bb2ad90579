// `npm run dev`. It writes only to .dev and .next/dev, so the production build is untouched.
import { join } from "node:path";
import { prepare, runWithNode } from "./setup/prepare.js";
import { root } from "./setup/shell.js";

await runWithNode(await prepare({ builds: [] }), join(root, "bin/setup/watch.js"), []);
