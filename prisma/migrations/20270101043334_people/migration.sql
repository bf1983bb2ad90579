-- AlterEnum
ALTER TYPE "TokenKind" ADD VALUE 'session';

-- AlterTable
ALTER TABLE "identities" ADD COLUMN     "label" TEXT;

-- AlterTable
ALTER TABLE "users" ADD COLUMN     "disabledAt" TIMESTAMPTZ(3),
ADD COLUMN     "invitedBy" TEXT;
