import { join, resolve } from "node:path";
import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { feature } from "#core/feature.ts";
import { code } from "#core/text.ts";
import { saveBases } from "#machine/history/bases.ts";
import { summarizeNames } from "#machine/workspace/checkout.ts";
import { audit } from "#platform/access/audit.ts";
import { type Migration, readMigrations } from "#platform/db/migrate.ts";
import { exportTo } from "./export.ts";
import { importFrom } from "./import.ts";
import { removePartialFiles, withPartialFile } from "./partial.ts";
import { listTables } from "./tables.ts";

const file = z.string().min(1).describe("A path on the server's machine");

function localPath({ actor, cwd = "." }: Context, path: string): string {
  if (!actor.local) throw new AppError("forbidden", "Backups are for the admin at the server's own terminal.");
  return resolve(cwd, path);
}

const migrationsOf = ({ env }: Context): Migration[] => readMigrations(join(env.root, "prisma/migrations"));

/** How many rows each table may have in an unused database. The first command creates these automatically. */
const FROM_FIRST_USE: Record<string, number> = { users: 1, secrets: Number.POSITIVE_INFINITY };

async function isInUse(context: Context): Promise<boolean> {
  for (const { name } of await listTables(context.sql, migrationsOf(context))) {
    const rows = await context.sql.query(`SELECT 1 FROM ${name} LIMIT 2`);
    if (rows.length > (FROM_FIRST_USE[name] ?? 0)) return true;
  }
  return false;
}

const exportBackup = command({
  name: "backup.export",
  summary: "Write the whole database to a file",
  input: z.strictObject({ file }),
  positional: ["file"],
  async run(context, input) {
    const path = localPath(context, input.file);
    // A command run as the wrong OS user creates an empty data folder, whose backup would look like a valid one.
    if (context.alone && !(await isInUse(context)))
      throw new AppError(
        "conflict",
        `No server is running on ${context.env.home}, and its database is empty. Run this as the server's user, with its SWITCHBOARD_HOME and DATABASE_URL.`,
      );
    const incomplete = await saveBases(context);
    const rows = await withPartialFile(context, path, (partial) =>
      exportTo(context.sql, path, migrationsOf(context), partial),
    );
    await audit(context.db, context.actor, "backup.export", { file: path });
    return { file: path, rows, incomplete };
  },
  text: ({ rows, file, incomplete }) => [
    `Wrote ${rows} rows to `,
    code(file),
    ".",
    incomplete.length > 0
      ? ` The unpushed work of these workspaces can be restored only while their repo keeps its history, because the commits that it builds on are too large or are not in this node's mirrors: ${summarizeNames(incomplete)}.`
      : "",
  ],
});

const importBackup = command({
  name: "backup.import",
  summary: "Fill the database from a backup, with no server running",
  input: z.strictObject({ file, replace: z.boolean().default(false).describe("Drop what the database holds") }),
  positional: ["file"],
  async run(context, input) {
    const { db, sql, alone } = context;
    const path = localPath(context, input.file);
    if (!alone) throw new AppError("conflict", "Stop the server before you import a backup.");
    if (await sql.peers?.count())
      throw new AppError("conflict", "Another Switchboard is using this database. Stop every node before you import.");
    if (!input.replace && (await isInUse(context)))
      throw new AppError("conflict", "This database is not empty. Add --replace to drop all that it holds.");
    const rows = await importFrom(context, path, migrationsOf(context));
    await audit(db, context.actor, "backup.import", { file: path });
    return { file: path, rows };
  },
  text: (result) => [`Read ${result.rows} rows from `, code(result.file), "."],
});

export const backup = feature({
  commands: [exportBackup, importBackup],
  async start(services) {
    removePartialFiles(services);
    return undefined;
  },
});
