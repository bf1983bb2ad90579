import { parseFamiliarName } from "@swimlane/docker-reference";
import { AppError } from "#core/errors.ts";

export interface ImageReference {
  /** The registry's host, with its port if it has one. */
  registry: string;
  repository: string;
  /** A tag or a digest. */
  version: string;
}

/** The name of the registry that an image's name implies when it has none. */
const DEFAULT_REGISTRY = parseFamiliarName("debian").domain ?? "";
const REFERENCE =
  /^(?:([\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+|localhost)\/)?([a-z0-9]+(?:[._/-]+[a-z0-9]+)*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$/;

/** Reads an image's name as Docker does. */
export function parseReference(name: string): ImageReference {
  const [, registry = DEFAULT_REGISTRY, path, tag = "latest", digest] = REFERENCE.exec(name) ?? [];
  if (!path || path.includes("..") || !URL.canParse(`https://${registry}`))
    throw new AppError("invalid", `${name} is not an image's name, such as debian:bookworm.`);
  if (registry !== DEFAULT_REGISTRY) return { registry, repository: path, version: digest ?? tag };
  const repository = path.includes("/") ? path : `library/${path}`;
  // The default registry serves its API from a subdomain.
  return { registry: `registry-1.${registry}`, repository, version: digest ?? tag };
}
