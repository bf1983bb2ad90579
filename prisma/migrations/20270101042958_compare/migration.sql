-- CreateTable
CREATE TABLE "comparisons" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "repo" TEXT,
    "check" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "comparisons_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "trials" (
    "runId" TEXT NOT NULL,
    "comparisonId" TEXT NOT NULL,
    "cell" TEXT NOT NULL,
    "passed" BOOLEAN,

    CONSTRAINT "trials_pkey" PRIMARY KEY ("runId")
);

-- CreateIndex
CREATE INDEX "comparisons_userId_id_idx" ON "comparisons"("userId", "id");

-- CreateIndex
CREATE INDEX "trials_comparisonId_idx" ON "trials"("comparisonId");

-- AddForeignKey
ALTER TABLE "trials" ADD CONSTRAINT "trials_comparisonId_fkey" FOREIGN KEY ("comparisonId") REFERENCES "comparisons"("id") ON DELETE CASCADE ON UPDATE CASCADE;
