import { join } from "node:path";
import { XMLBuilder, XMLParser } from "fast-xml-parser";
import { z } from "zod";
import { basicLogin } from "../logins.ts";
import { addressesIn, type Manager, readFileOrEmpty, withoutLogins } from "./manager.ts";

const parser = new XMLParser({
  parseTagValue: false,
  isArray: (name) => ["mirror", "server", "profile", "repository"].includes(name),
});

/** An empty element is parsed as a string. */
const listOf = <Item extends z.ZodType>(name: string, item: Item) =>
  z
    .record(z.string(), z.array(item))
    .transform((element) => element[name] ?? [])
    .catch([]);

const id = z.string().default("");
const settingsFile = z.object({
  mirrors: listOf("mirror", z.object({ id, url: z.string(), mirrorOf: z.string() })),
  servers: listOf("server", z.object({ id, username: z.string().default(""), password: z.string().optional() })),
  profiles: listOf("profile", z.object({ repositories: listOf("repository", z.object({ id, url: z.string() })) })),
});

/** Gradle does not read Maven's settings, so this sends what it asks of Maven Central to the same mirror. */
const gradleScript = (mirror: string): string => `def useMirror = { repositories ->
  repositories.withType(MavenArtifactRepository).configureEach { repository ->
    if (repository.name.startsWith("MavenRepo")) {
      repository.url = new URI('${encodeURI(mirror).replaceAll("'", "%27")}')
      if (repository.hasProperty("allowInsecureProtocol")) repository.allowInsecureProtocol = true
    }
  }
}
beforeSettings { settings ->
  useMirror(settings.pluginManagement.repositories)
  if (settings.hasProperty("dependencyResolutionManagement")) useMirror(settings.dependencyResolutionManagement.repositories)
}
allprojects { project ->
  useMirror(project.buildscript.repositories)
  useMirror(project.repositories)
}
`;

export const maven: Manager = ({ variables, home }) => {
  const { settings } = parser.parse(readFileOrEmpty(join(home, ".m2/settings.xml")));
  if (!settings) return {};
  const { mirrors, servers, profiles } = settingsFile.parse(settings);
  const expand = (text: string): string => text.replace(/\$\{env\.(\w+)\}/g, (_, name) => variables[name] ?? "");
  const repositories = [...mirrors, ...profiles.flatMap((profile) => profile.repositories)];
  const logins = repositories.flatMap((repository) => {
    const server = servers.find((each) => each.id === repository.id);
    if (!server?.password) return [];
    const authorization = basicLogin(expand(server.username), expand(server.password));
    return addressesIn(repository.url).map((address) => ({ address, authorization }));
  });
  const mirror = mirrors.map((each) => ({ ...each, url: withoutLogins(each.url) }));
  const ofCentral = mirror.find(({ mirrorOf }) => /(^|,)\s*(central|(external:)?\*)\s*(,|$)/.test(mirrorOf));
  return {
    addresses: repositories.flatMap(({ url }) => addressesIn(url)),
    logins,
    homeFiles: {
      ...(mirror.length > 0 && { ".m2/settings.xml": new XMLBuilder().build({ settings: { mirrors: { mirror } } }) }),
      ...(ofCentral && { ".gradle/init.d/mirror.gradle": gradleScript(ofCentral.url) }),
    },
  };
};
