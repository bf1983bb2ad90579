import { expect, test, vi } from "vitest";
import { Hosts } from "./hosts.ts";

const stopped = vi.hoisted(() => []);
vi.mock("./health.ts", () => ({ watchHealth() {} }));
vi.mock("./harnesses.ts", () => ({
  harnessFor: (name) => ({
    startHost: async () => ({
      exited: new Promise(() => {}),
      stop: () => stopped.push(name),
      open: async () => ({ close: async () => {} }),
    }),
  }),
}));

test("a host that no setting chooses stops after a whole period with no conversation", async () => {
  const hosts = new Hosts({});
  const open = () => hosts.open({ harness: "opencode", settings: {} }, {}, () => {});
  async function endPeriod() {
    hosts.stopIdle(["pi"]);
    await new Promise(setImmediate);
  }
  await hosts.warm("pi", {});
  const long = await open();
  await endPeriod();
  await endPeriod();
  await long.close();
  await endPeriod();
  await (await open()).close();
  await endPeriod();
  expect(stopped).toEqual([]);

  await endPeriod();
  expect(stopped).toEqual(["opencode"]);
});
