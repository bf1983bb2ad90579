import { z } from "zod";

export const githubBlock = z.strictObject({}).prefault({});
