import { feature } from "#core/feature.ts";
import { clientRoute } from "./client-route.ts";
import { addClient, listClients, pairClient, revokeClient } from "./commands/clients.ts";
import { grantToClient, listGrants, revokeGrant } from "./commands/grants.ts";
import { createHandoff, deleteHandoff, listHandoffs } from "./commands/handoff.ts";
import { approveItem, listInbox, rejectItem } from "./commands/inbox.ts";
import { addMemory, editMemory, exportMemories, forgetMemory, listMemories, memoriesOfRun } from "./commands/memory.ts";
import { listMessages, sendAsPerson } from "./commands/messages.ts";

export const memory = feature({
  commands: [
    addMemory,
    listMemories,
    editMemory,
    forgetMemory,
    exportMemories,
    memoriesOfRun,
    listInbox,
    approveItem,
    rejectItem,
    createHandoff,
    listHandoffs,
    deleteHandoff,
    addClient,
    pairClient,
    listClients,
    revokeClient,
    grantToClient,
    listGrants,
    revokeGrant,
    sendAsPerson,
    listMessages,
  ],
  routes: { memoryClient: clientRoute },
});
