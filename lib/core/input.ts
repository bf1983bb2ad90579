import { z } from "zod";
import { AppError } from "./errors.ts";
import { didYouMean } from "./suggest.ts";

export interface Problem {
  path: PropertyKey[];
  message: string;
}

const FORMATS: Record<string, string> = {
  email: "an email address, such as alice@example.com",
  url: "a full address, such as https://example.com",
  date: "a day, such as 2027-01-31",
  datetime: "a time in UTC, such as 2027-01-31T09:00:00Z",
  base64: "base64",
};

function describeBound(issue: z.core.$ZodRawIssue<z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig>): string {
  const isMinimum = issue.code === "too_small";
  const bound = Number(isMinimum ? issue.minimum : issue.maximum);
  const unit = { string: " characters", array: " items" }[issue.origin as string];
  if (unit && isMinimum && bound === 1) return "this cannot be empty";
  const relation =
    issue.inclusive === false ? (isMinimum ? "more than" : "less than") : isMinimum ? "at least" : "at most";
  return `use ${relation} ${bound.toLocaleString("en")}${unit ?? ""}`;
}

/** Rewords zod's default error messages. A schema's own message takes precedence. */
export const zodMessages: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_value")
    return `expected one of ${issue.values.map((value) => JSON.stringify(value)).join(", ")}`;
  if (issue.code === "invalid_type") return issue.input === undefined ? "required" : `expected ${issue.expected}`;
  if (issue.code === "too_small" || issue.code === "too_big") return describeBound(issue);
  if (issue.code === "invalid_format") return `expected ${FORMATS[issue.format] ?? "another form"}`;
  if (issue.code === "invalid_union") return "this is not one of the forms that it can take";
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    const known = Object.keys(issue.inst.shape);
    return issue.keys.map((key) => `unknown key${didYouMean(key, known)}`).join("\n");
  }
  return undefined;
};

export function problemsOf(error: z.ZodError): Problem[] {
  return error.issues.flatMap((issue) => {
    if (issue.code === "invalid_key") return [{ path: issue.path, message: issue.issues[0]?.message ?? issue.message }];
    if (issue.code !== "unrecognized_keys") return [issue];
    const messages = issue.message.split("\n");
    return issue.keys.map((key, index) => ({ path: [...issue.path, key], message: messages[index] ?? issue.message }));
  });
}

export function describeProblem({ path, message }: Problem): string {
  return path.length > 0 ? `${path.join(".")}: ${message}` : message;
}

const MAX_PROBLEMS = 100;

export function invalidInput(all: Problem[]): AppError {
  const problems = all.slice(0, MAX_PROBLEMS);
  const fields = Object.fromEntries(problems.map(({ path, message }) => [path.join("."), message]));
  return new AppError("invalid", problems.map(describeProblem).join("\n"), fields);
}

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input, { error: zodMessages });
  if (!parsed.success) throw invalidInput(problemsOf(parsed.error));
  return parsed.data;
}

/** PostgreSQL stores neither NUL nor half of a surrogate pair, and any outside text may hold both. */
export function toStorableText(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\u2400");
}

export function toStorableJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!/\\u(0000|d[89a-f])/.test(json)) return json;
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item === "string") return toStorableText(item);
    if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [toStorableText(key), inner]));
  });
}

const MAX_INPUT_CHARACTERS = 1_000_000;

/** Limits the text in a command's input, which is copied and stored many times. Only images may be larger. */
export function requireWithinInputLimit(characters: number): void {
  if (characters > MAX_INPUT_CHARACTERS)
    throw new AppError("too_large", "A command's input may have up to 1,000,000 characters, besides its images.");
}

const withImages = z.object({ attachments: z.array(z.object({ data: z.string() }).catch({ data: "" })) });

export function parseCommandInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const json = toStorableJson(input ?? {});
  const images = withImages.safeParse(input).data?.attachments ?? [];
  requireWithinInputLimit(images.reduce((rest, { data }) => rest - data.length, json.length));
  return parseInput(schema, JSON.parse(json));
}
