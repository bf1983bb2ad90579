import { z } from "zod";

export const pluginsBlock = z.strictObject({}).prefault({});
