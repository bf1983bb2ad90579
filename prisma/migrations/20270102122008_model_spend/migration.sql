-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "estimatedUsd" DOUBLE PRECISION NOT NULL DEFAULT 0,
ADD COLUMN     "usedFallback" BOOLEAN NOT NULL DEFAULT false;

-- Runs that are already stored name the model that served each call in their records.
UPDATE "runs" SET "usedFallback" = true
WHERE "preset"->'fallbacks' IS NOT NULL AND EXISTS (
  SELECT FROM "events" WHERE "runId" = "runs"."id" AND "type" = 'model_call' AND "data"->>'model' <> "runs"."model");
