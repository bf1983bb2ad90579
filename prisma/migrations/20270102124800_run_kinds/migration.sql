CREATE TYPE "RunKind" AS ENUM ('hosted', 'attached', 'workflow');
CREATE TYPE "Harness" AS ENUM ('pi', 'opencode');
CREATE TYPE "Effort" AS ENUM ('low', 'medium', 'high', 'xhigh', 'max');
CREATE TYPE "StopMode" AS ENUM ('soft', 'hard');

ALTER TABLE "runs"
  ADD COLUMN "kind" "RunKind" NOT NULL DEFAULT 'hosted',
  ALTER COLUMN "harness" TYPE "Harness" USING "harness"::"Harness",
  ALTER COLUMN "effort" TYPE "Effort" USING "effort"::"Effort",
  ALTER COLUMN "stop" TYPE "StopMode" USING "stop"::"StopMode";

UPDATE "runs" SET "kind" = 'attached' WHERE "ticket" IS NOT NULL;
UPDATE "runs" SET "kind" = 'workflow' WHERE "preset"->>'base' = 'ship';

-- A live run's crashes are now counted by this field, and no longer by the note's text.
UPDATE "events" SET "data" = "data" || '{"cause": "server_lost"}'
WHERE "runId" IN (SELECT "id" FROM "runs" WHERE "endedAt" IS NULL)
  AND "type" = 'note' AND "data"->>'text' = 'The server that had this run went away.';
