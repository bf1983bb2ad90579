-- CreateTable
CREATE TABLE "chat_commands" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "chat" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "reply" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "chat_commands_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "chat_commands_userId_chat_idx" ON "chat_commands"("userId", "chat");
