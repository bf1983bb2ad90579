import { join } from "node:path";
import { parse } from "ini";
import { type Manager, pick, readFileOrEmpty } from "./manager.ts";

export const go: Manager = ({ variables, configFolder }) => {
  // The file holds what `go env -w` has stored.
  const settings = pick({ ...parse(readFileOrEmpty(join(configFolder, "go/env"))), ...variables }, /^GO/);
  // GOPRIVATE itself would make Go bypass the registry and contact each module's own host.
  const { GOPRIVATE } = settings;
  return { env: { ...(GOPRIVATE && { GONOSUMDB: GOPRIVATE }), ...pick(settings, /^GO(PROXY|SUMDB|NOSUMDB)$/) } };
};
