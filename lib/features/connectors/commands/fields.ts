import { z } from "zod";

export const connectorName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9-]{0,23}$/, "use up to 24 letters, digits and hyphens")
  .describe("The connector's name, which its tools have in theirs");
