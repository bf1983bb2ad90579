-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "escalated" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "identities" ADD COLUMN     "claimedAt" TIMESTAMPTZ(3),
ADD COLUMN     "claims" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- CreateTable
CREATE TABLE "groups" (
    "name" TEXT NOT NULL,
    "grants" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "claims" TEXT[] DEFAULT ARRAY[]::TEXT[],

    CONSTRAINT "groups_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "group_members" (
    "groupName" TEXT NOT NULL,
    "userId" TEXT NOT NULL,

    CONSTRAINT "group_members_pkey" PRIMARY KEY ("groupName","userId")
);

-- CreateIndex
CREATE INDEX "group_members_userId_idx" ON "group_members"("userId");

-- AddForeignKey
ALTER TABLE "group_members" ADD CONSTRAINT "group_members_groupName_fkey" FOREIGN KEY ("groupName") REFERENCES "groups"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "group_members" ADD CONSTRAINT "group_members_userId_fkey" FOREIGN KEY ("userId") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;
