-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "deleted" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "groups" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- CreateTable
CREATE TABLE "budgets" (
    "key" TEXT NOT NULL,
    "monthUsd" DOUBLE PRECISION,
    "fileValue" TEXT,

    CONSTRAINT "budgets_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "monthly_spend" (
    "month" TEXT NOT NULL,
    "account" TEXT NOT NULL,
    "usd" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "monthly_spend_pkey" PRIMARY KEY ("month","account")
);

-- Runs that have already ended count toward the month in which they did.
INSERT INTO "monthly_spend" ("month", "account", "usd")
SELECT to_char("endedAt" AT TIME ZONE 'UTC', 'YYYY-MM'), account, sum("costUsd" + "estimatedUsd")
FROM "runs", unnest(ARRAY['deployment', 'person:' || "requesterId", 'channel:' || "channelId"]) AS account
WHERE "endedAt" IS NOT NULL AND account IS NOT NULL AND "costUsd" + "estimatedUsd" > 0
GROUP BY 1, 2;

-- The default budget is for new installations. One that is in use must not start to refuse work after an upgrade.
INSERT INTO "budgets" ("key") SELECT 'deployment' WHERE EXISTS (SELECT FROM "users");
