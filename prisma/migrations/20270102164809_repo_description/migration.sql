-- AlterTable
ALTER TABLE "repos" ADD COLUMN     "description" TEXT;
