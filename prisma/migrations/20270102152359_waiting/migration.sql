-- CreateEnum
CREATE TYPE "ApprovalKind" AS ENUM ('call', 'question', 'plan');

-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "decidedAt" TIMESTAMPTZ(3),
ADD COLUMN     "kind" "ApprovalKind" NOT NULL DEFAULT 'call';

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "parkedUntil" TIMESTAMPTZ(3);

-- CreateIndex
CREATE INDEX "runs_parkedUntil_idx" ON "runs"("parkedUntil");
