-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "ticket" TEXT;
