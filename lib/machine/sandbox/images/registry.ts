// Reads an image from a registry that speaks the OCI distribution API. Nothing that it sends is trusted.
import { createHash, hash } from "node:crypto";
import type { Response } from "undici";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { readLimited } from "#core/read-limited.ts";
import { isLoopback } from "#machine/egress/hosts.ts";
import type { ImageReference } from "./reference.ts";

const MAX_DOCUMENT_BYTES = 4 * MIB;
const MAX_REDIRECTS = 5;
const MAX_LAYERS = 128;
const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;
const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

const platform = z.object({ os: z.string().optional(), architecture: z.string().optional() });
const blob = z.object({ digest: z.string().regex(/^sha256:[0-9a-f]{64}$/), size: z.int().nonnegative() });
const index = z.object({ manifests: z.array(blob.extend({ platform: platform.optional() })) });
const manifest = z.object({ config: blob, layers: z.array(blob).max(MAX_LAYERS) });
const settings = platform.extend({ config: z.object({ Env: z.array(z.string()).nullish() }).nullish() });
const grant = z.object({ token: z.string().optional(), access_token: z.string().optional() });

export type Blob = z.output<typeof blob>;

export interface ImageManifest {
  digest: string;
  layers: Blob[];
  variables: Record<string, string>;
}

/** Sends one GET and follows no redirect. It decides which addresses may be reached. */
export type Get = (url: URL, headers: Record<string, string>) => Promise<Response>;

const digestOf = (bytes: Uint8Array): string => `sha256:${hash("sha256", bytes)}`;
const invalid = (message: string): AppError => new AppError("invalid", message);

async function readDocument(response: Response): Promise<Buffer> {
  const { bytes, exceeded } = await readLimited(response.body, MAX_DOCUMENT_BYTES);
  if (exceeded) throw invalid(`Its manifest is over ${MAX_DOCUMENT_BYTES / MIB} MiB.`);
  return bytes;
}

function parse<Shape>(schema: z.ZodType<Shape>, bytes: Buffer): Shape | undefined {
  try {
    return schema.parse(JSON.parse(String(bytes)));
  } catch {
    return undefined;
  }
}

const runsHere = ({ os = "linux", architecture = ARCHITECTURE }: z.output<typeof platform> = {}): boolean =>
  os === "linux" && architecture === ARCHITECTURE;

export class Registry {
  private readonly reference: ImageReference;
  private readonly get: Get;
  private origin: URL;
  private authorization?: string;

  constructor(reference: ImageReference, get: Get) {
    this.reference = reference;
    this.get = get;
    this.origin = new URL(`https://${reference.registry}`);
  }

  private async follow(first: URL, accept: string): Promise<Response> {
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const authorization = url.origin === this.origin.origin && this.authorization;
      const response = await this.get(url, { accept, ...(authorization && { authorization }) });
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      url = new URL(location, url);
    }
    throw invalid("The registry redirected too many times.");
  }

  /** Gets the anonymous token that public registries ask for. */
  private async signIn(challenge: string): Promise<void> {
    const { realm, service } = Object.fromEntries(
      [...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, ...pair]) => pair),
    );
    const url = /^Bearer /i.test(challenge) && URL.parse(realm);
    if (!url) return;
    if (service) url.searchParams.set("service", service);
    url.searchParams.set("scope", `repository:${this.reference.repository}:pull`);
    this.authorization = undefined;
    const { token, access_token } = parse(grant, await readDocument(await this.follow(url, "application/json"))) ?? {};
    this.authorization = `Bearer ${token ?? access_token}`;
  }

  private async request(path: string, accept = "*/*"): Promise<Response> {
    const send = (): Promise<Response> =>
      this.follow(new URL(`/v2/${this.reference.repository}/${path}`, this.origin), accept);
    let response = await send().catch((error) => {
      // As in Docker, only a registry on this machine may go without TLS.
      if (error instanceof AppError || this.origin.protocol === "http:" || !isLoopback(this.origin.hostname))
        throw error;
      this.origin = new URL(`http://${this.reference.registry}`);
      return send();
    });
    if (response.status === 401) {
      await response.body?.cancel();
      await this.signIn(response.headers.get("www-authenticate") ?? "");
      response = await send();
    }
    if (response.ok) return response;
    await response.body?.cancel();
    if ([401, 403, 404].includes(response.status))
      throw new AppError("not_found", "The registry has no such image, or wants a login for it.");
    throw new AppError("unavailable", `The registry returned status ${response.status}.`);
  }

  private async document(kind: "manifests" | "blobs", version: string): Promise<Buffer> {
    const bytes = await readDocument(
      await this.request(`${kind}/${version}`, kind === "blobs" ? "*/*" : MANIFEST_TYPES),
    );
    if (version.includes(":") && digestOf(bytes) !== version) throw invalid(`${version} does not match its digest.`);
    return bytes;
  }

  async readManifest(): Promise<ImageManifest> {
    const otherPlatform = invalid(`It is not built for linux/${ARCHITECTURE}.`);
    let bytes = await this.document("manifests", this.reference.version);
    const variants = parse(index, bytes)?.manifests;
    if (variants) {
      const variant = variants.find((entry) => runsHere(entry.platform));
      if (!variant) throw otherPlatform;
      bytes = await this.document("manifests", variant.digest);
    }
    const found = parse(manifest, bytes);
    const described = found && parse(settings, await this.document("blobs", found.config.digest));
    if (!found || !described) throw invalid(`It is not an OCI image of at most ${MAX_LAYERS} layers.`);
    if (!runsHere(described)) throw otherPlatform;
    const pairs = (described.config?.Env ?? []).flatMap((entry) => {
      const [, name, value] = /^([A-Za-z_]\w*)=([^\0]*)$/.exec(entry) ?? [];
      return name ? [[name, value]] : [];
    });
    return { digest: digestOf(bytes), layers: found.layers, variables: Object.fromEntries(pairs) };
  }

  /** Yields a layer's bytes, and throws at the end if they are not the ones that the manifest names. */
  async *readLayer({ digest, size }: Blob): AsyncGenerator<Uint8Array> {
    const checksum = createHash("sha256");
    let received = 0;
    for await (const chunk of (await this.request(`blobs/${digest}`)).body ?? []) {
      received += chunk.length;
      if (received > size) break;
      checksum.update(chunk);
      yield chunk;
    }
    if (received !== size || `sha256:${checksum.digest("hex")}` !== digest)
      throw invalid(`${digest} does not match its digest.`);
  }
}
