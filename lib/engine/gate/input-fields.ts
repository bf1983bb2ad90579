const hasFields = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** Returns the fields of unvalidated input, such as a tool call's. A value that is not an object has none. */
export const inputFields = (input: unknown): Record<string, unknown> => (hasFields(input) ? input : {});
