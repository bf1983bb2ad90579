-- AlterTable
ALTER TABLE "chat_commands" ADD COLUMN     "key" TEXT;

-- CreateIndex
CREATE UNIQUE INDEX "chat_commands_userId_key_key" ON "chat_commands"("userId", "key");
