import { extname } from "node:path";
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export interface SecretMatch {
  /** The rule's short name, such as `github`. */
  kind: string;
  line: number;
  /** Where it starts in the text. */
  offset: number;
  text: string;
}

// By default secretlint keeps timing marks for every rule and file.
secretLintProfiler.setEnabled(false);

const PREFIX = "@secretlint/secretlint-rule-";

const config = {
  // The author of a push must not be able to switch the scan off with a comment.
  rules: rules
    .filter(({ meta }) => meta.id !== `${PREFIX}filter-comments`)
    .map((rule) => ({
      id: rule.meta.id,
      rule,
      options: rule.meta.id === `${PREFIX}aws` ? { enableIDScanRule: true } : {},
    })),
} as Parameters<typeof lintSource>[0]["options"]["config"];

/** A login to this machine, to a container beside it or to an example host is a test's, and opens nothing. */
const TEST_LOGIN =
  /^[\w+:]+:\/\/[^@\s]*@([\w-]+|127\.0\.0\.1|0\.0\.0\.0|([\w-]+\.)*(example\.(com|org|net)|example|test|invalid|localhost))(?![\w.-])/i;

/** Finds what looks like a credential in a text, with secretlint's recommended rules. */
export async function findSecrets(path: string, content: string): Promise<SecretMatch[]> {
  const { messages } = await lintSource({
    source: { content, filePath: path, ext: extname(path), contentType: "text" },
    options: { config, noPhysicFilePath: true },
  });
  return messages
    .filter(({ range: [start] }) => !TEST_LOGIN.test(content.slice(start, start + 500)))
    .map(({ ruleId, loc, range: [start, end] }) => ({
      kind: ruleId.replace(PREFIX, ""),
      line: loc.start.line,
      offset: start,
      // Some rules report only the start of what they matched, so the rest of the word is added.
      text: content.slice(start, end) + (/^[\w+/=-]*/.exec(content.slice(end, end + 500))?.[0] ?? ""),
    }));
}
