-- CreateEnum
CREATE TYPE "HarnessScope" AS ENUM ('request', 'user', 'channel', 'defaults');

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "deliveries" JSONB NOT NULL DEFAULT '[]',
ADD COLUMN     "warnings" TEXT[] DEFAULT ARRAY[]::TEXT[],
ALTER COLUMN "harnessScope" TYPE "HarnessScope" USING "harnessScope"::text::"HarnessScope";

-- A comparison's cells always named their harness.
UPDATE "runs" SET "harnessScope" = 'request' WHERE "id" IN (SELECT "runId" FROM "trials");

-- CreateTable
CREATE TABLE "idempotency_keys" (
    "userId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "messageId" TEXT NOT NULL,
    "steered" BOOLEAN NOT NULL,

    CONSTRAINT "idempotency_keys_pkey" PRIMARY KEY ("userId","key")
);

-- CreateIndex
CREATE INDEX "idempotency_keys_runId_idx" ON "idempotency_keys"("runId");

-- AddForeignKey
ALTER TABLE "idempotency_keys" ADD CONSTRAINT "idempotency_keys_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
