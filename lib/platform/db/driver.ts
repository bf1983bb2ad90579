import type { ConstructorOptions } from "pg-boss";
import type { Prisma, PrismaClient } from "./generated/client.ts";

export type Db = PrismaClient;
/** The client inside a transaction. Using the outer one there deadlocks the embedded database. */
export type Tx = Prisma.TransactionClient;

export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** For a statement that runs on every step: it is planned once. Answers how many rows it gave. */
  countPrepared(text: string, values: (string | number | null)[]): Promise<number>;
}

export interface Scripted extends Sql {
  /** Runs a text that may hold many statements. */
  script(text: string): Promise<unknown>;
}

/** What differs between the embedded database and PostgreSQL. */
export interface Driver extends Sql {
  kind: "embedded" | "postgres";
  adapter: NonNullable<Prisma.PrismaClientOptions["adapter"]>;
  queueOptions: ConstructorOptions;
  transaction(work: (sql: Scripted) => Promise<void>): Promise<void>;
  /** Messages between nodes. `onGap` is called after a time in which some may have been missed. */
  peers?: {
    send(payload: string): void;
    /** How many other processes are listening. */
    count(): Promise<number>;
    listen(onPayload: (payload: string) => void, onGap: () => void): Promise<void>;
  };
  close(): Promise<void>;
}
