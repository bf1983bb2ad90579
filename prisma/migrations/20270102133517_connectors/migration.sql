-- CreateTable
CREATE TABLE "connectors" (
    "name" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "issuer" TEXT NOT NULL,
    "clientId" TEXT,
    "clientSecretEnv" TEXT,
    "scope" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "connectors_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "connector_accounts" (
    "userId" TEXT NOT NULL,
    "connectorName" TEXT NOT NULL,
    "credentials" TEXT,
    "signIn" TEXT,
    "state" TEXT,
    "tools" JSONB NOT NULL DEFAULT '[]',
    "problem" TEXT,

    CONSTRAINT "connector_accounts_pkey" PRIMARY KEY ("userId","connectorName")
);

-- CreateIndex
CREATE UNIQUE INDEX "connector_accounts_state_key" ON "connector_accounts"("state");

-- CreateIndex
CREATE INDEX "connector_accounts_connectorName_idx" ON "connector_accounts"("connectorName");

-- AddForeignKey
ALTER TABLE "connector_accounts" ADD CONSTRAINT "connector_accounts_userId_fkey" FOREIGN KEY ("userId") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "connector_accounts" ADD CONSTRAINT "connector_accounts_connectorName_fkey" FOREIGN KEY ("connectorName") REFERENCES "connectors"("name") ON DELETE CASCADE ON UPDATE CASCADE;
