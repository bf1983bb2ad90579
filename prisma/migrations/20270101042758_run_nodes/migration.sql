-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "aloneUntil" TIMESTAMPTZ(3),
ADD COLUMN     "node" TEXT,
ADD COLUMN     "words" JSONB;

-- CreateIndex
CREATE INDEX "runs_aloneUntil_idx" ON "runs"("aloneUntil");
