-- AlterTable
ALTER TABLE "repos" ADD COLUMN     "access" JSONB;

-- AlterTable
ALTER TABLE "users" ADD COLUMN     "admitted" BOOLEAN NOT NULL DEFAULT false;

-- Everyone is admitted except those whom the audit log shows to have been added by their first Slack message,
-- and who have neither become an admin nor signed in through `signIn.allow` since.
UPDATE "users" SET "admitted" = true
WHERE "admin"
  OR "name" IN (SELECT "actor" FROM "audit" WHERE "action" = 'sign-in' AND "detail"->>'by' <> 'link')
  OR "name" NOT IN (
    SELECT "name" FROM (
      SELECT DISTINCT ON (1) "detail"->>'name' AS "name", "detail"->>'slack' AS "slack"
      FROM "audit" WHERE "action" = 'users.add' ORDER BY 1, "id" DESC
    ) AS "added" WHERE "slack" IS NOT NULL);
