import type { ConstructorOptions } from "pg-boss";
import type { Prisma, PrismaClient } from "./generated/client.ts";

export type Db = PrismaClient;
/** The client inside a transaction. Using the outer one there deadlocks the embedded database. */
export type Tx = Prisma.TransactionClient;

export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

/** What differs between the embedded database and PostgreSQL. */
export interface Driver extends Sql {
  kind: "embedded" | "postgres";
  adapter: NonNullable<Prisma.PrismaClientOptions["adapter"]>;
  queueOptions: ConstructorOptions;
  /** One transaction, in which `script` may hold many statements. */
  transaction(work: (sql: Sql & { script(text: string): Promise<unknown> }) => Promise<void>): Promise<void>;
  /** Messages between nodes. `onGap` is called after a time in which some may have been missed. */
  peers?: {
    send(payload: string): void;
    listen(onPayload: (payload: string) => void, onGap: () => void): Promise<void>;
  };
  close(): Promise<void>;
}
