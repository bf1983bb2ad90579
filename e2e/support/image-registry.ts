// A stand-in for an OCI registry. Like the public ones, it wants a token, and serves blobs from another host.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { scratchFolder, writeFiles } from "./files.ts";
import { startSite } from "./sites.ts";

const TOKEN = "anonymous-token";
const INDEX = "application/vnd.oci.image.index.v1+json";
const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;

/** Returns a layer with these files, and with these programs of the host and their libraries. */
export function layerOf(files, programs = []) {
  const folder = scratchFolder("layer");
  writeFiles(folder, files);
  for (const program of programs)
    for (const path of [program, ...String(execFileSync("ldd", [program])).match(/\/\S+/g)]) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      copyFileSync(path, join(folder, path));
    }
  return execFileSync("tar", ["-c", "--owner=0", "--group=0", "."], { cwd: folder, maxBuffer: 2 ** 26 });
}

/** Serves each image under `<name>:v1`. The stored bytes of one with `isCorrupt` do not match their digest. */
export async function startImageRegistry(images) {
  const contents = new Map();
  function store(content, served) {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const digest = `sha256:${hash("sha256", bytes)}`;
    contents.set(digest, served?.(bytes) ?? bytes);
    return { digest, size: bytes.length };
  }
  const tags = new Map(
    Object.entries(images).map(([name, { layers, env = [], isCorrupt, architecture = ARCHITECTURE }]) => {
      const platform = { os: "linux", architecture };
      const manifest = store({
        schemaVersion: 2,
        config: store({ ...platform, config: { Env: env } }),
        layers: layers.map((tar, index) =>
          store(index % 2 ? zstdCompressSync(tar) : gzipSync(tar), (bytes) => (isCorrupt ? bytes.toReversed() : bytes)),
        ),
      });
      const manifests = [{ ...manifest, platform }];
      return [name, store({ schemaVersion: 2, mediaType: INDEX, manifests }).digest];
    }),
  );

  const storage = await startSite(({ url, headers }, response) =>
    headers.authorization ? response.writeHead(400).end() : response.end(contents.get(url.slice(1))),
  );
  const site = await startSite(({ url, headers }, response) => {
    if (url.startsWith("/token?")) return response.end(JSON.stringify({ token: TOKEN }));
    if (headers.authorization !== `Bearer ${TOKEN}`)
      return response.writeHead(401, { "www-authenticate": `Bearer realm="${site.url}/token",service="test"` }).end();
    const [, name, kind, version] = /^\/v2\/(.+)\/(manifests|blobs)\/(.+)$/.exec(url) ?? [];
    const digest = version === "v1" ? tags.get(name) : version;
    if (!contents.has(digest) || (kind === "manifests" && !headers.accept.includes(INDEX)))
      return response.writeHead(404).end();
    if (kind === "blobs") return response.writeHead(307, { location: `${storage.url}/${digest}` }).end();
    response.end(contents.get(digest));
  });
  return {
    host: site.host,
    requests: site.requests,
    storage,
    close() {
      site.close();
      storage.close();
    },
  };
}
