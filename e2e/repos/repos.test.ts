// These parts run as one test file, so that they share the two nodes, which are slow to start.
import "./base-branch.ts";
import "./several-repos.ts";
import "./submodules.ts";
import "./secret-scan.ts";
import "./required-checks.ts";
