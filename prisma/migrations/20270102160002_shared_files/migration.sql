-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "files" JSONB NOT NULL DEFAULT '[]',
ADD COLUMN     "previewPorts" INTEGER[] DEFAULT ARRAY[]::INTEGER[];

-- CreateTable
CREATE TABLE "run_files" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "mime" TEXT NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "run_files_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "run_files_runId_idx" ON "run_files"("runId");

-- AddForeignKey
ALTER TABLE "run_files" ADD CONSTRAINT "run_files_runId_fkey" FOREIGN KEY ("runId") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
