-- CreateTable
CREATE TABLE "base_packs" (
    "id" SERIAL NOT NULL,
    "repo" TEXT NOT NULL,
    "commit" TEXT,
    "pack" BYTEA NOT NULL,

    CONSTRAINT "base_packs_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "base_packs_repo_commit_idx" ON "base_packs"("repo", "commit");
