-- CreateEnum
CREATE TYPE "PullState" AS ENUM ('open', 'merged', 'closed');

-- CreateEnum
CREATE TYPE "PullChecks" AS ENUM ('none', 'running', 'passed', 'failed', 'unknown');

-- AlterTable
ALTER TABLE "forge_receipts" ADD COLUMN     "isPull" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "threads" ADD COLUMN     "branchOwnerId" TEXT;

-- CreateTable
CREATE TABLE "forge_cursors" (
    "key" TEXT NOT NULL,
    "changedAt" TIMESTAMPTZ(3) NOT NULL,
    "dueAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "forge_cursors_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "forge_permissions" (
    "provider" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "repo" TEXT NOT NULL,
    "level" TEXT NOT NULL,
    "checkedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "forge_permissions_pkey" PRIMARY KEY ("provider","subject","repo")
);

-- CreateTable
CREATE TABLE "pull_requests" (
    "repo" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "threadId" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "branch" TEXT NOT NULL,
    "base" TEXT NOT NULL,
    "head" TEXT NOT NULL,
    "headAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "state" "PullState" NOT NULL DEFAULT 'open',
    "isDraft" BOOLEAN NOT NULL DEFAULT false,
    "checks" "PullChecks" NOT NULL DEFAULT 'running',
    "hasConflict" BOOLEAN NOT NULL DEFAULT false,
    "approvedHead" TEXT,
    "followedSince" TIMESTAMPTZ(3),
    "rounds" INTEGER NOT NULL DEFAULT 0,
    "earlierRounds" INTEGER NOT NULL DEFAULT 0,
    "dueAt" TIMESTAMPTZ(3),
    "problem" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "endedAt" TIMESTAMPTZ(3),

    CONSTRAINT "pull_requests_pkey" PRIMARY KEY ("repo","number")
);

-- CreateIndex
CREATE INDEX "pull_requests_threadId_idx" ON "pull_requests"("threadId");

-- CreateIndex
CREATE INDEX "pull_requests_runId_idx" ON "pull_requests"("runId");

-- CreateIndex
CREATE INDEX "pull_requests_dueAt_idx" ON "pull_requests"("dueAt");

-- AddForeignKey
ALTER TABLE "forge_permissions" ADD CONSTRAINT "forge_permissions_provider_subject_fkey" FOREIGN KEY ("provider", "subject") REFERENCES "identities"("provider", "subject") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "pull_requests" ADD CONSTRAINT "pull_requests_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "pull_requests" ADD CONSTRAINT "pull_requests_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
