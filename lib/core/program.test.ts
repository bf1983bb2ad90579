import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readEnv } from "./env.ts";
import { programName, programNameForUsers } from "./program.ts";

const root = readEnv({}).root;
afterEach(() => vi.unstubAllEnvs());

test("the program has its plain name only if that is on the PATH", () => {
  vi.stubEnv("PATH", join(root, "bin"));
  expect(programName()).toBe("switchboard");
  vi.stubEnv("PATH", "/nowhere");
  expect(programName(root)).toBe("bin/switchboard");
  expect(programNameForUsers({ urls: { public: "http://localhost:3000" } })).toMatch(/\/bin\/switchboard'?$/);
  expect(programNameForUsers({ urls: { public: "https://bot.example.com" } })).toBe("switchboard");
});

test.each([root, join(root, "bin"), join(root, "lib")])("the printed name works in a shell, from %s", (cwd) => {
  vi.stubEnv("PATH", "/nowhere");
  vi.stubEnv("HOME", join(root, ".."));
  expect(() => execFileSync("/bin/sh", ["-c", `test -x ${programName(cwd)}`], { cwd })).not.toThrow();
});

test("on Windows, the printed name starts the launcher with Node", () => {
  vi.stubEnv("PATH", "/nowhere");
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  const name = programName(root);
  platform.mockRestore();
  expect(name).toBe(`node "${join(root, "bin/launch.js")}"`);
});
