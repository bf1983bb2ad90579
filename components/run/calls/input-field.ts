/** Reads a field from a tool call's input, which comes from the model and so may not be an object. */
export function inputField(input: unknown, name: string): unknown {
  return typeof input === "object" && input !== null ? Reflect.get(input, name) : undefined;
}
