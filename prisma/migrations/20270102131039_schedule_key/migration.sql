-- AlterTable
ALTER TABLE "schedules" ADD COLUMN     "key" TEXT;

-- CreateIndex
CREATE UNIQUE INDEX "schedules_userId_key_key" ON "schedules"("userId", "key");
