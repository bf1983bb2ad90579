-- CreateEnum
CREATE TYPE "MemoryCategory" AS ENUM ('preference', 'fact', 'project', 'instruction');

-- CreateEnum
CREATE TYPE "DeliveryStatus" AS ENUM ('held', 'waiting', 'delivered', 'rejected');

-- CreateEnum
CREATE TYPE "ProposalKind" AS ENUM ('create', 'continue', 'contact');

-- CreateTable
CREATE TABLE "memories" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "category" "MemoryCategory" NOT NULL,
    "repo" TEXT,
    "text" TEXT NOT NULL,
    "words" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "approved" BOOLEAN NOT NULL,
    "source" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "memories_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "memory_terms" (
    "userId" TEXT NOT NULL,
    "shelf" TEXT NOT NULL,
    "term" TEXT NOT NULL,
    "memoryId" TEXT NOT NULL,

    CONSTRAINT "memory_terms_pkey" PRIMARY KEY ("userId","shelf","term","memoryId")
);

-- CreateTable
CREATE TABLE "memory_uses" (
    "runId" TEXT NOT NULL,
    "memoryId" TEXT NOT NULL,
    "ambient" BOOLEAN NOT NULL,

    CONSTRAINT "memory_uses_pkey" PRIMARY KEY ("runId","memoryId")
);

-- CreateTable
CREATE TABLE "memory_clients" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "settings" JSONB NOT NULL DEFAULT '{}',
    "counters" JSONB NOT NULL DEFAULT '{}',
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "lastUsedAt" TIMESTAMPTZ(3),

    CONSTRAINT "memory_clients_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "memory_grants" (
    "id" TEXT NOT NULL,
    "clientId" TEXT NOT NULL,
    "categories" "MemoryCategory"[],
    "repo" TEXT,

    CONSTRAINT "memory_grants_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "handoffs" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "repo" TEXT,
    "agent" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,
    "claimedBy" TEXT,

    CONSTRAINT "handoffs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "agent_conversations" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "between" TEXT NOT NULL,
    "allowance" INTEGER NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "agent_conversations_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "agent_messages" (
    "id" TEXT NOT NULL,
    "conversationId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "replyTo" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "agent_messages_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "deliveries" (
    "id" TEXT NOT NULL,
    "messageId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "status" "DeliveryStatus" NOT NULL,
    "openedRun" TEXT,

    CONSTRAINT "deliveries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "proposals" (
    "id" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "kind" "ProposalKind" NOT NULL,
    "conversationId" TEXT,
    "members" TEXT[],
    "source" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "approved" BOOLEAN,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "proposals_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "memories_userId_approved_id_idx" ON "memories"("userId", "approved", "id");

-- CreateIndex
CREATE INDEX "memories_userId_fingerprint_idx" ON "memories"("userId", "fingerprint");

-- CreateIndex
CREATE INDEX "memory_terms_memoryId_idx" ON "memory_terms" USING HASH ("memoryId");

-- CreateIndex
CREATE INDEX "memory_uses_memoryId_idx" ON "memory_uses"("memoryId");

-- CreateIndex
CREATE UNIQUE INDEX "memory_clients_hash_key" ON "memory_clients"("hash");

-- CreateIndex
CREATE INDEX "memory_clients_userId_idx" ON "memory_clients"("userId");

-- CreateIndex
CREATE INDEX "memory_grants_clientId_idx" ON "memory_grants"("clientId");

-- CreateIndex
CREATE INDEX "handoffs_userId_expiresAt_idx" ON "handoffs"("userId", "expiresAt");

-- CreateIndex
CREATE INDEX "agent_conversations_between_idx" ON "agent_conversations"("between");

-- CreateIndex
CREATE INDEX "agent_messages_userId_key_idx" ON "agent_messages"("userId", "key");

-- CreateIndex
CREATE INDEX "agent_messages_conversationId_idx" ON "agent_messages"("conversationId");

-- CreateIndex
CREATE INDEX "deliveries_userId_status_idx" ON "deliveries"("userId", "status");

-- CreateIndex
CREATE INDEX "deliveries_messageId_idx" ON "deliveries"("messageId");

-- CreateIndex
CREATE INDEX "proposals_userId_approved_idx" ON "proposals"("userId", "approved");

-- AddForeignKey
ALTER TABLE "memory_terms" ADD CONSTRAINT "memory_terms_memoryId_fkey" FOREIGN KEY ("memoryId") REFERENCES "memories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memory_uses" ADD CONSTRAINT "memory_uses_memoryId_fkey" FOREIGN KEY ("memoryId") REFERENCES "memories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memory_grants" ADD CONSTRAINT "memory_grants_clientId_fkey" FOREIGN KEY ("clientId") REFERENCES "memory_clients"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "agent_messages" ADD CONSTRAINT "agent_messages_conversationId_fkey" FOREIGN KEY ("conversationId") REFERENCES "agent_conversations"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "deliveries" ADD CONSTRAINT "deliveries_messageId_fkey" FOREIGN KEY ("messageId") REFERENCES "agent_messages"("id") ON DELETE CASCADE ON UPDATE CASCADE;
