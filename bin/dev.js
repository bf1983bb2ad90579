// `npm run dev`. It writes only to .dev and .next/dev, so the production build is untouched.
import { prepare, runWithNode } from "./setup/prepare.js";

await runWithNode(await prepare({ compile: false }), "bin/setup/watch.js", []);
