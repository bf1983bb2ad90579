import { feature } from "#core/feature.ts";
import { eraseUser } from "./erase.ts";
import { deleteThread, threadDeletable } from "./thread.ts";

export const deletion = feature({ commands: [deleteThread, threadDeletable, eraseUser] });
