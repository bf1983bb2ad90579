export { followRepo } from "#git/repo-identity.ts";
