-- AlterTable
ALTER TABLE "threads" ADD COLUMN     "base" TEXT,
ADD COLUMN     "branch" TEXT,
ADD COLUMN     "defaultBranch" TEXT;

-- CreateIndex
CREATE INDEX "threads_branch_idx" ON "threads"("branch");
