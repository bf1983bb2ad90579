import type { ConstructorOptions } from "pg-boss";
import type { Prisma, PrismaClient } from "./generated/client.ts";

export type Db = PrismaClient;
/** The client inside a transaction. Using the outer client there deadlocks the embedded database. */
export type DbClient = Prisma.TransactionClient;

export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Like `query`, but each connection parses and plans the statement once. Use it for reads that run on every step. */
  queryPrepared<Row>(text: string, values: unknown[]): Promise<Row[]>;
  /** Runs a prepared statement and returns its row count. Use it for writes that run on every step. */
  countPrepared(text: string, values: (string | number | null)[]): Promise<number>;
}

export interface ScriptSql extends Sql {
  /** Runs SQL that may contain several statements. */
  script(text: string): Promise<unknown>;
}

/** The common interface of the embedded database and PostgreSQL. */
export interface Driver extends Sql {
  kind: "embedded" | "postgres";
  adapter: NonNullable<Prisma.PrismaClientOptions["adapter"]>;
  queueOptions: ConstructorOptions;
  transaction(work: (sql: ScriptSql) => Promise<void>): Promise<void>;
  /** Messages between nodes. `onGap` is called after a reconnect, when messages may have been missed. */
  peers?: {
    /** Sends to one node, or by default to all of them, this one included. */
    send(payload: string, node?: string): void;
    /** Returns whether, since the last call, a message was lost or a write may have committed without one. */
    takeLoss(): boolean;
    /** How many other processes are listening. */
    count(): Promise<number>;
    listen(node: string, onPayload: (payload: string) => void, onGap: () => void): Promise<void>;
  };
  close(): Promise<void>;
}
