-- CreateEnum
CREATE TYPE "Audience" AS ENUM ('thread', 'both', 'forge');

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "audience" "Audience" NOT NULL DEFAULT 'thread';

-- AlterTable
ALTER TABLE "threads" ADD COLUMN     "origin" JSONB,
ADD COLUMN     "originKey" TEXT;

-- CreateIndex
CREATE UNIQUE INDEX "threads_originKey_key" ON "threads"("originKey");

-- Version 0.1.0 found GitHub's threads by their ids, which any caller could choose. Only those whose first run came
-- from GitHub get an origin.
WITH named AS (
  SELECT id, regexp_match(id, '^gh-(issue|pull)-(\d{1,10})-(\d+)(-review|-at-[0-9a-f]{12})?$') AS part FROM threads
  WHERE id LIKE 'gh-%' AND 'github' = (
    SELECT surface FROM runs WHERE "threadId" = threads.id AND "parentId" IS NULL ORDER BY "createdAt", id LIMIT 1)
), places AS (
  SELECT id, part[1] AS type, part[2] AS number, part[3] AS repo_id,
    CASE WHEN part[4] = '-review' THEN 'review' WHEN part[4] IS NOT NULL THEN 'head' END AS purpose
  FROM named WHERE part IS NOT NULL
)
UPDATE threads SET
  origin = jsonb_strip_nulls(jsonb_build_object(
    'kind', 'forge', 'forge', 'github', 'repoId', repo_id, 'type', type, 'number', number::bigint, 'purpose', purpose)),
  "originKey" = CASE WHEN purpose IS DISTINCT FROM 'head' THEN concat_ws(':', 'forge', 'github', repo_id, type, number, purpose) END
FROM places WHERE threads.id = places.id;

-- A run was given all of its thread's earlier turns, so it is fit for GitHub only if they all came from there.
WITH RECURSIVE public_runs AS (
  SELECT runs.id FROM runs JOIN threads ON threads.id = runs."threadId"
  WHERE threads.origin IS NOT NULL AND runs."parentId" IS NULL AND NOT EXISTS (
    SELECT FROM runs AS earlier WHERE earlier."threadId" = runs."threadId" AND earlier."parentId" IS NULL
      AND earlier.surface <> 'github' AND earlier."createdAt" <= runs."createdAt")
  UNION ALL SELECT runs.id FROM runs JOIN public_runs ON runs."parentId" = public_runs.id
)
UPDATE runs SET audience = 'forge' WHERE id IN (SELECT id FROM public_runs);
