/** Whether a value is an object or an array. */
export const hasFields = (value: unknown): value is Record<PropertyKey, unknown> =>
  typeof value === "object" && value !== null;

/** Returns the fields of unvalidated input, such as a tool call's. A value that is not an object has none. */
export const asFields = (value: unknown): Record<string, unknown> => (hasFields(value) ? value : {});
