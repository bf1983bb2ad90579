-- CreateTable
CREATE TABLE "snapshots" (
    "id" SERIAL NOT NULL,
    "workspace" TEXT NOT NULL,
    "threadId" TEXT NOT NULL,
    "runId" TEXT,
    "seq" INTEGER,
    "repo" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "base" TEXT NOT NULL,
    "before" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "head" TEXT,
    "mergeBase" TEXT,
    "pack" BYTEA,
    "bases" TEXT[],
    "leftOut" TEXT[],
    "isLost" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "snapshots_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "inherited_events" (
    "runId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "type" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "data" JSONB NOT NULL,

    CONSTRAINT "inherited_events_pkey" PRIMARY KEY ("runId","seq")
);

-- CreateIndex
CREATE INDEX "snapshots_workspace_id_idx" ON "snapshots"("workspace", "id");

-- CreateIndex
CREATE INDEX "snapshots_runId_idx" ON "snapshots"("runId");

-- CreateIndex
CREATE INDEX "snapshots_threadId_idx" ON "snapshots"("threadId");

-- CreateIndex
CREATE INDEX "snapshots_repo_idx" ON "snapshots"("repo");

-- AddForeignKey
ALTER TABLE "snapshots" ADD CONSTRAINT "snapshots_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "inherited_events" ADD CONSTRAINT "inherited_events_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Each checkpoint becomes the first snapshot of its workspace. A git bundle is a header, an empty line and a pack, and
-- the header's lines that start with "-" name the commits that the pack builds on.
INSERT INTO "snapshots" ("workspace", "threadId", "runId", "repo", "branch", "base", "before", "commit", "pack", "bases", "leftOut")
SELECT "workspace", saved."threadId", "runId", coalesce(runs."repo", ''), coalesce(runs."branch", ''), coalesce(threads."base", ''),
  saved."base", "commit", substring("bundle" FROM gap + 2),
  ARRAY(SELECT found[1] FROM regexp_matches(encode(substring("bundle" FOR gap), 'escape'), '^-([0-9a-f]{40,64})', 'gn') AS found),
  "leftOut"
FROM (SELECT *, position('\x0a0a'::bytea IN "bundle") AS gap FROM "checkpoints") AS saved
JOIN "runs" ON runs."id" = "runId"
JOIN "threads" ON threads."id" = saved."threadId";

-- A run that is still live goes on changing files, so its diff is read from its snapshots.
DELETE FROM "run_diffs" WHERE "runId" IN (SELECT "id" FROM "runs" WHERE "endedAt" IS NULL);

-- AlterTable
ALTER TABLE "checkpoints" DROP COLUMN "base",
DROP COLUMN "bundle",
DROP COLUMN "commit",
DROP COLUMN "leftOut";
