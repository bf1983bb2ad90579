-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "evidence" JSONB NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "threads" ADD COLUMN     "allowedSecrets" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- CreateTable
CREATE TABLE "thread_repos" (
    "threadId" TEXT NOT NULL,
    "repo" TEXT NOT NULL,
    "hasCheckout" BOOLEAN NOT NULL,
    "branch" TEXT,
    "base" TEXT,
    "defaultBranch" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "thread_repos_pkey" PRIMARY KEY ("threadId","repo")
);

-- CreateTable
CREATE TABLE "starting_work" (
    "threadId" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "patch" BYTEA NOT NULL,

    CONSTRAINT "starting_work_pkey" PRIMARY KEY ("threadId")
);

-- AddForeignKey
ALTER TABLE "thread_repos" ADD CONSTRAINT "thread_repos_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "starting_work" ADD CONSTRAINT "starting_work_threadId_fkey" FOREIGN KEY ("threadId") REFERENCES "threads"("id") ON DELETE CASCADE ON UPDATE CASCADE;
