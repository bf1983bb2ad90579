// Derives each command's result schema from its TypeScript type, so that the two cannot differ.
import { join } from "node:path";
import { API, SymbolFlags, TypeFlags } from "typescript/sync";
import { ROOT } from "./files.ts";

const PRIMITIVES = [
  [TypeFlags.StringLike, "string"],
  [TypeFlags.NumberLike, "number"],
  [TypeFlags.BooleanLike, "boolean"],
  [TypeFlags.Null, "null"],
];
const NOT_IN_JSON = TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Never;
const ANYTHING = TypeFlags.Any | TypeFlags.Unknown;

const unique = (values) => [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
const sorted = (values) => unique(values).sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
const membersOf = (type) => (type.isUnionType() ? type.getTypes() : [type]);

function unionOf(schemas) {
  if (schemas.some((schema) => Object.keys(schema).length === 0)) return {};
  const values = sorted(schemas.flatMap((schema) => schema.enum ?? []));
  const types = sorted(schemas.flatMap((schema) => (Object.keys(schema).join() === "type" ? schema.type : [])));
  const choices = [
    ...(values.length > 0 ? [{ enum: values }] : []),
    ...(types.length > 0 ? [{ type: types.length > 1 ? types : types[0] }] : []),
    ...sorted(schemas.filter((schema) => !schema.enum && Object.keys(schema).join() !== "type")),
  ];
  return choices.length > 1 ? { anyOf: choices } : (choices[0] ?? {});
}

/** `outer` holds the types that this one is inside of. A type that contains itself is cut off there. */
function schemaOf(checker, type, outer = []) {
  if (type.flags & ANYTHING || outer.includes(type.id)) return {};
  const inner = (child) => schemaOf(checker, child, [...outer, type.id]);
  if (type.isUnionType())
    return unionOf(
      membersOf(type)
        .filter((member) => !(member.flags & NOT_IN_JSON))
        .map(inner),
    );
  if (type.isStringLiteralType()) return { enum: [type.value] };
  const [, primitive] = PRIMITIVES.find(([flag]) => type.flags & flag) ?? [];
  if (primitive) return { type: primitive };
  if (type.getSymbol()?.name === "Date") return { type: "string", format: "date-time" };
  if (checker.isArrayLikeType(type)) return { type: "array", items: inner(type.getNumberIndexType()) };

  const properties = {};
  const required = [];
  for (const property of type.getProperties().toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const value = checker.getTypeOfSymbol(property);
    const members = membersOf(value);
    if (members.every((member) => member.flags & NOT_IN_JSON || member.getCallSignatures().length > 0)) continue;
    const description = property.getDocumentationComment(checker).replace(/\s+/g, " ") || undefined;
    properties[property.name] = { ...inner(value), description };
    const mayBeAbsent = members.some((member) => member.flags & (NOT_IN_JSON | ANYTHING));
    if (!(property.flags & SymbolFlags.Optional) && !mayBeAbsent) required.push(property.name);
  }
  const each = type.getStringIndexType();
  return {
    type: "object",
    ...(Object.keys(properties).length > 0 && { properties }),
    ...(required.length > 0 && { required }),
    ...(each && { additionalProperties: inner(each) }),
  };
}

/** Returns the JSON Schema of each of these commands' results, by name. */
export function resultSchemas(names) {
  const api = new API({ cwd: ROOT });
  try {
    const config = join(ROOT, "tsconfig.json");
    const { program, checker } = api.createSnapshot({ openProjects: [config] }).getConfiguredProject(config);
    const module = checker.getSymbolAtLocation(program.getSourceFile(join(ROOT, "lib/server/runtime.ts")));
    const results = checker.getDeclaredTypeOfSymbol(checker.getMemberInModuleExports(module, "Results"));
    return Object.fromEntries(
      names.map((name) => [name, schemaOf(checker, checker.getTypeOfSymbol(results.getProperty(name)))]),
    );
  } finally {
    api.close();
  }
}
