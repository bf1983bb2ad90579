// The part of Git LFS's HTTP API that git-lfs in a sandbox needs: batches, and basic transfers from and to the mirror.
import { createReadStream, existsSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { MIB, toAppError } from "#core/http.ts";
import { parseInput } from "#core/input.ts";
import { readLimited } from "#core/read-limited.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "../mirror.ts";
import { ensureLfsObject, lfsObjectPath, storeLfsObject } from "./store.ts";

export const LFS_PATH = "/info/lfs";

const batchSchema = z.object({
  operation: z.enum(["download", "upload"]),
  objects: z.array(z.object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.int().nonnegative() })).max(1000),
});

export interface LfsRequest {
  mirror: Mirror;
  /** The repo's address on the proxy. */
  url: string;
  /** The method, and the path after the repo's address. */
  route: string;
  /** Rejects if this sandbox may not upload. */
  requirePush(): Promise<void>;
  signal: AbortSignal;
}

async function answerBatch(services: Services, lfs: LfsRequest, request: IncomingMessage): Promise<object> {
  const { mirror, url, signal } = lfs;
  const { bytes } = await readLimited(request, MIB);
  const { operation, objects } = parseInput(batchSchema, JSON.parse(String(bytes)));
  if (operation === "upload") await lfs.requirePush();
  const answers = [];
  for (const object of objects) {
    const actions = { [operation]: { href: `${url}${LFS_PATH}/objects/${object.oid}` } };
    if (operation === "upload")
      answers.push(existsSync(lfsObjectPath(mirror, object.oid)) ? object : { ...object, actions });
    else if (await ensureLfsObject(services, mirror, object, signal)) answers.push({ ...object, actions });
    else answers.push({ ...object, error: { code: 404, message: "The repo's host did not serve this file." } });
  }
  return { transfer: "basic", objects: answers.map((answer) => ({ ...answer, authenticated: true })) };
}

export async function serveLfs(
  services: Services,
  lfs: LfsRequest,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { mirror, route } = lfs;
  const send = (status: number, body: object): void =>
    void response.writeHead(status, { "content-type": "application/vnd.git-lfs+json" }).end(JSON.stringify(body));
  const [, method, oid = ""] = /^(GET|PUT) \/info\/lfs\/objects\/([0-9a-f]{64})$/.exec(route) ?? [];
  if (method === "GET" && existsSync(lfsObjectPath(mirror, oid)))
    return pipeline(createReadStream(lfsObjectPath(mirror, oid)), response);
  try {
    if (route === `POST ${LFS_PATH}/objects/batch`) return send(200, await answerBatch(services, lfs, request));
    if (method !== "PUT") return send(404, { message: "The git proxy does not serve this." });
    await lfs.requirePush();
    await storeLfsObject(services, mirror, oid, request);
    send(200, {});
  } catch (error) {
    // git-lfs shows this status's message, and neither retries nor asks for a password.
    send(422, { message: toAppError(error).message });
  }
}
