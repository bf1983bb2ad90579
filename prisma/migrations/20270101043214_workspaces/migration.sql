-- CreateTable
CREATE TABLE "repos" (
    "name" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "tokenEnv" TEXT,
    "setup" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "repos_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "allowed_hosts" (
    "threadId" TEXT NOT NULL,
    "host" TEXT NOT NULL,

    CONSTRAINT "allowed_hosts_pkey" PRIMARY KEY ("threadId","host")
);

-- CreateTable
CREATE TABLE "checkpoints" (
    "workspace" TEXT NOT NULL,
    "threadId" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "copy" TEXT NOT NULL,
    "afterCall" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "base" TEXT NOT NULL,
    "bundle" BYTEA NOT NULL,
    "leftOut" TEXT[],
    "savedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "checkpoints_pkey" PRIMARY KEY ("workspace")
);

-- CreateTable
CREATE TABLE "run_diffs" (
    "runId" TEXT NOT NULL,
    "diff" TEXT NOT NULL,
    "truncated" BOOLEAN NOT NULL,

    CONSTRAINT "run_diffs_pkey" PRIMARY KEY ("runId")
);

-- CreateIndex
CREATE INDEX "checkpoints_threadId_idx" ON "checkpoints"("threadId");
