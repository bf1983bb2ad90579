-- AlterTable
ALTER TABLE "schedules" ADD COLUMN     "post" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "slack_runs" ALTER COLUMN "threadTs" DROP NOT NULL;

-- AlterTable
ALTER TABLE "threads" ADD COLUMN     "title" TEXT;

-- CreateTable
CREATE TABLE "slack_notices" (
    "item" TEXT NOT NULL,
    "runId" TEXT NOT NULL,

    CONSTRAINT "slack_notices_pkey" PRIMARY KEY ("item")
);

-- CreateTable
CREATE TABLE "thread_shares" (
    "threadId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "handedAt" TIMESTAMPTZ(3),

    CONSTRAINT "thread_shares_pkey" PRIMARY KEY ("threadId","userId")
);

-- CreateTable
CREATE TABLE "inbox_dismissals" (
    "userId" TEXT NOT NULL,
    "item" TEXT NOT NULL,
    "runId" TEXT NOT NULL,

    CONSTRAINT "inbox_dismissals_pkey" PRIMARY KEY ("userId","item")
);

-- CreateTable
CREATE TABLE "trigger_deliveries" (
    "trigger" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "trigger_deliveries_pkey" PRIMARY KEY ("trigger","createdAt","digest")
);

-- CreateIndex
CREATE INDEX "slack_notices_runId_idx" ON "slack_notices"("runId");

-- CreateIndex
CREATE INDEX "thread_shares_userId_idx" ON "thread_shares"("userId");

-- CreateIndex
CREATE INDEX "inbox_dismissals_runId_idx" ON "inbox_dismissals"("runId");

-- CreateIndex
CREATE INDEX "trigger_deliveries_runId_idx" ON "trigger_deliveries"("runId");

-- AddForeignKey
ALTER TABLE "slack_notices" ADD CONSTRAINT "slack_notices_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "thread_shares" ADD CONSTRAINT "thread_shares_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "thread_shares" ADD CONSTRAINT "thread_shares_userId_fkey" FOREIGN KEY ("userId") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "inbox_dismissals" ADD CONSTRAINT "inbox_dismissals_userId_fkey" FOREIGN KEY ("userId") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "inbox_dismissals" ADD CONSTRAINT "inbox_dismissals_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "trigger_deliveries" ADD CONSTRAINT "trigger_deliveries_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
