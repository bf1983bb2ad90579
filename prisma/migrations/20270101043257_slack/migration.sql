-- CreateTable
CREATE TABLE "slack_events" (
    "id" TEXT NOT NULL,
    "payload" JSONB NOT NULL,
    "begun" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "doneAt" TIMESTAMPTZ(3),

    CONSTRAINT "slack_events_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "slack_channels" (
    "id" TEXT NOT NULL,
    "syncedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "slack_channels_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "slack_threads" (
    "channel" TEXT NOT NULL,
    "ts" TEXT NOT NULL,
    "threadId" TEXT NOT NULL,
    "seen" TEXT[] DEFAULT ARRAY[]::TEXT[],

    CONSTRAINT "slack_threads_pkey" PRIMARY KEY ("channel","ts")
);

-- CreateTable
CREATE TABLE "slack_runs" (
    "runId" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "threadTs" TEXT NOT NULL,
    "asker" TEXT NOT NULL,

    CONSTRAINT "slack_runs_pkey" PRIMARY KEY ("runId")
);

-- CreateTable
CREATE TABLE "slack_posts" (
    "runId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "ts" TEXT,

    CONSTRAINT "slack_posts_pkey" PRIMARY KEY ("runId","key")
);

-- CreateTable
CREATE TABLE "slack_lease" (
    "id" INTEGER NOT NULL,
    "holder" TEXT NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "slack_lease_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "slack_events_doneAt_idx" ON "slack_events"("doneAt");

-- CreateIndex
CREATE UNIQUE INDEX "slack_threads_threadId_key" ON "slack_threads"("threadId");

-- AddForeignKey
ALTER TABLE "slack_posts" ADD CONSTRAINT "slack_posts_runId_fkey" FOREIGN KEY ("runId") REFERENCES "slack_runs"("runId") ON DELETE CASCADE ON UPDATE CASCADE;
