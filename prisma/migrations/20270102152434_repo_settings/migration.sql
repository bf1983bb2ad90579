-- AlterTable
ALTER TABLE "repos" ADD COLUMN     "settings" TEXT;
