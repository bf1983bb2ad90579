import { z } from "zod";

export const memorySettings = z.strictObject({});

export const memoryBlock = memorySettings.prefault({});
