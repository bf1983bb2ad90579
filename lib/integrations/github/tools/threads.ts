export { WRITING_RUNS } from "#features/pulls/access.ts";
