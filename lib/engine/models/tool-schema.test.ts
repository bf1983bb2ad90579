import { expect, test } from "vitest";
import { withPlainSchema } from "./tool-schema.ts";

const text = { type: "string" };

test("an ordinary schema is unchanged, with alternatives inside its properties", () => {
  const schema = { type: "object", properties: { id: { anyOf: [text, { type: "null" }] } } };
  expect(withPlainSchema("Find.", schema)).toEqual({ description: "Find.", parameters: schema });
});

test.each(["anyOf", "oneOf"])("a top-level %s becomes one object that accepts each alternative", (keyword) => {
  const by = (name) => ({ properties: { by: { const: name }, [name]: text }, required: ["by", name] });
  const $defs = { url: by("url") };
  expect(withPlainSchema("Find.", { $defs, [keyword]: [by("id"), { $ref: "#/$defs/url" }] })).toEqual({
    description: "Find.\nGive one of these sets of arguments: (by, id) or (by, url).",
    parameters: {
      $defs,
      type: "object",
      properties: { by: { anyOf: [{ const: "id" }, { const: "url" }] }, id: text, url: text },
      required: ["by"],
    },
  });
});

test("a top-level allOf requires what each part does, even if it refers to itself", () => {
  const parts = ["a", "b"].map((name) => ({ properties: { [name]: text }, required: [name] }));
  expect(withPlainSchema("", { allOf: [...parts, { $ref: "#" }], not: { required: ["c"] } }).parameters).toEqual({
    type: "object",
    properties: { a: text, b: text },
    required: ["a", "b"],
  });
});
