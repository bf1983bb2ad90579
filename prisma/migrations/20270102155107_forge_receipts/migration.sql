ALTER TABLE "github_deliveries" RENAME TO "forge_receipts";
ALTER TABLE "forge_receipts" RENAME CONSTRAINT "github_deliveries_pkey" TO "forge_receipts_pkey";
ALTER TABLE "forge_receipts" RENAME CONSTRAINT "github_deliveries_runId_fkey" TO "forge_receipts_runId_fkey";
ALTER INDEX "github_deliveries_runId_idx" RENAME TO "forge_receipts_runId_idx";

-- A post's key no longer names the webhook event, because polling finds the same post.
UPDATE "forge_receipts" SET key = CASE split_part(key, ':', 1)
    WHEN 'issue_comment.created' THEN 'comment'
    WHEN 'pull_request_review.submitted' THEN 'review'
    WHEN 'pull_request_review_comment.created' THEN 'line'
    WHEN 'issues.opened' THEN 'issue'
    ELSE 'pull' END || substr(key, strpos(key, ':'))
  WHERE split_part(key, ':', 1) IN ('issue_comment.created', 'pull_request_review.submitted',
    'pull_request_review_comment.created', 'issues.opened', 'pull_request.opened');
