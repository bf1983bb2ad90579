import { isDeepStrictEqual } from "node:util";
import { asFields } from "#core/fields.ts";

type Schema = Record<string, unknown>;

interface Shape {
  /** Every definition that each property is given. */
  properties: Map<string, unknown[]>;
  required: string[];
}

/** Anthropic and OpenAI refuse a whole request if one tool has any of these at the top level of its schema. */
const REFUSED_AT_TOP = ["anyOf", "oneOf", "allOf", "enum", "const", "not", "$ref"];

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Returns what a reference within the schema points to. */
function resolve(root: Schema, reference: string): unknown {
  const keys = reference.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys[0] === "#" ? keys.slice(1).reduce<unknown>((at, key) => asFields(at)[key], root) : undefined;
}

function mergeProperties(shapes: Shape[]): Shape["properties"] {
  const merged: Shape["properties"] = new Map();
  for (const [name, definitions] of shapes.flatMap(({ properties }) => [...properties])) {
    const known = merged.get(name) ?? [];
    const added = definitions.filter((definition) => !known.some((other) => isDeepStrictEqual(other, definition)));
    merged.set(name, [...known, ...added]);
  }
  return merged;
}

/** Returns one object shape that accepts all that the schema does. `shapes` remembers those already visited. */
function shapeOf(root: Schema, schema: unknown, shapes: Map<unknown, Shape>): Shape {
  const known = shapes.get(schema);
  if (known) return known;
  // A schema can refer to itself, so it counts as empty while it is being read.
  shapes.set(schema, { properties: new Map(), required: [] });

  const { properties, required, allOf, anyOf, oneOf, $ref } = asFields(schema);
  const read = (parts: unknown[]): Shape[] => parts.map((part) => shapeOf(root, part, shapes));
  const always = read([...listOf(allOf), ...(typeof $ref === "string" ? [resolve(root, $ref)] : [])]);
  const choices = [anyOf, oneOf].map((branches) => read(listOf(branches)));
  const own = Object.entries(asFields(properties)).map(([name, value]): [string, unknown[]] => [name, [value]]);
  const inEveryBranch = choices.flatMap(
    (branches) => branches[0]?.required.filter((name) => branches.every((each) => each.required.includes(name))) ?? [],
  );
  const shape = {
    properties: new Map([...mergeProperties([...always, ...choices.flat()]), ...own]),
    required: [
      ...new Set([...listOf(required).map(String), ...always.flatMap((each) => each.required), ...inEveryBranch]),
    ],
  };
  shapes.set(schema, shape);
  return shape;
}

/**
 * Returns a tool's description and schema in a form that every provider accepts. Alternatives at the top level become
 * one object with all their properties, and the description says which go together.
 */
export function withPlainSchema(description: string, schema: Schema): { description: string; parameters: Schema } {
  if (!REFUSED_AT_TOP.some((keyword) => keyword in schema))
    return { description, parameters: { properties: {}, ...schema } };

  const shapes = new Map<unknown, Shape>();
  const { properties, required } = shapeOf(schema, schema, shapes);
  const sets = listOf(schema.anyOf ?? schema.oneOf).map((branch) => shapeOf(schema, branch, shapes).required);
  const choices = [...new Set(sets.map((names) => `(${names.join(", ")})`))];
  const isChoice = choices.length > 1 && sets.every((names) => names.length > 0);
  return {
    description: isChoice
      ? `${description}\nGive one of these sets of arguments: ${choices.join(" or ")}.`
      : description,
    parameters: {
      ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => !REFUSED_AT_TOP.includes(keyword))),
      type: "object",
      properties: Object.fromEntries(
        [...properties].map(([name, anyOf]) => [name, anyOf.length > 1 ? { anyOf } : anyOf[0]]),
      ),
      required,
    },
  };
}
