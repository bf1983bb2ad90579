-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "lastBatch" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "lastNode" TEXT;

-- CreateTable
CREATE TABLE "nodes" (
    "url" TEXT NOT NULL,
    "seenAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "nodes_pkey" PRIMARY KEY ("url")
);

-- A thread from before this migration still has its files on the node that ran it last.
UPDATE "runs" SET "lastNode" = "node" WHERE "node" IS NOT NULL;
