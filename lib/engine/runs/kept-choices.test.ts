import { expect, test } from "vitest";
import { chooseMode, keptChoices, withNamed } from "./kept-choices.ts";

const ann = { id: "ann", name: "ann", admin: false, grants: ["gate:bypass"] };
const bob = { id: "bob", name: "bob", admin: false, grants: [] };

test("a run with nothing stored keeps nothing", () => {
  expect(keptChoices({ keptChoices: null })).toEqual({});
});

test("a request replaces only the choices that it names, and the thread remembers who named the mode", () => {
  const kept = withNamed({ model: "p/a", effort: "low" }, { effort: "high", mode: "auto" }, ann);
  expect(kept).toEqual({ model: "p/a", effort: "high", mode: "auto", modeBy: "ann" });
  expect(withNamed(kept, { model: "p/b" }, bob)).toEqual({ ...kept, model: "p/b" });
});

test("a looser kept mode applies only when the person who named it asks", () => {
  const kept = { mode: "auto", modeBy: "ann" };
  expect(chooseMode(ann, {}, {}, kept, "default")).toEqual({ mode: "auto" });
  expect(chooseMode(bob, {}, {}, kept, "default")).toEqual({ mode: "default" });
  expect(chooseMode(ann, {}, { automatic: true }, kept, "default")).toEqual({ mode: "default" });
});

test("a stricter kept mode applies to everyone, unless the request names another", () => {
  const kept = { mode: "default", modeBy: "ann" };
  expect(chooseMode(bob, {}, {}, kept, "auto")).toEqual({ mode: "default" });
  expect(chooseMode(bob, { mode: "accept-edits" }, {}, kept, "auto")).toEqual({ mode: "accept-edits" });
});

test("bypass needs the grant, wherever it comes from", () => {
  expect(chooseMode(ann, {}, {}, {}, "bypass")).toEqual({ mode: "bypass" });
  expect(chooseMode(bob, {}, {}, {}, "bypass")).toEqual({ mode: "default" });
  expect(() => chooseMode(bob, { mode: "bypass" }, {}, {}, "default")).toThrow("gate:bypass");
  const fallback = { mode: "default", warning: expect.stringContaining("gate:bypass") };
  expect(chooseMode(bob, {}, {}, { mode: "bypass", modeBy: "bob" }, "default")).toEqual(fallback);
  expect(chooseMode(bob, {}, { copied: { mode: "bypass" } }, {}, "default")).toEqual(fallback);
});
