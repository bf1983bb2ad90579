-- CreateIndex
CREATE INDEX "runs_createdAt_idx" ON "runs"("createdAt");

-- CreateIndex
CREATE INDEX "runs_repo_id_idx" ON "runs"("repo", "id");

-- CreateIndex
CREATE INDEX "runs_agent_id_idx" ON "runs"("agent", "id");
