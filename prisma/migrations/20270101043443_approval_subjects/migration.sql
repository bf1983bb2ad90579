-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "about" TEXT[];
