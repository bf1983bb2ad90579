import type { TokenSet } from "next-auth";
import type { OAuthConfig } from "next-auth/providers/oauth";
import { asFields } from "#core/fields.ts";
import { toStorableText } from "#core/input.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { readSignedInAccount } from "#integrations/github/accounts.ts";
import { oidcProvider } from "#platform/access/groups.ts";
import type { Account } from "#platform/access/identities.ts";

/** The identity that a sign-in provider returns. */
export interface Visitor {
  id: string;
  account: Account;
  /** Only the addresses that the provider has verified. */
  emails: string[];
  /** The provider's own groups for this person, if it is one whose groups are used. */
  groups?: string[];
}

type Claims = Record<string, unknown>;

export type Provider = OAuthConfig<Claims> & { secretVariable: string };

type Client = { clientId: string; clientSecretEnv: string };

function oauth({ config }: Services, id: string, name: string, { clientId, clientSecretEnv }: Client) {
  const clientSecret = config.current.variables[clientSecretEnv];
  return { type: "oauth" as const, id, name, clientId, clientSecret, secretVariable: clientSecretEnv };
}

/**
 * Microsoft Entra ID never sends `email_verified`. Its `xms_edov` says that the owner of the address's domain is
 * verified, and can arrive as `"1"`.
 */
const hasVerifiedEmail = (claims: Claims): boolean =>
  ["true", "1"].includes(String(claims.email_verified ?? claims.xms_edov));

/** Returns a claim by its exact name, which may contain dots, or else by a path such as `realm_access.roles`. */
const findClaim = (claims: Claims, name: string): unknown =>
  claims[name] ?? name.split(".").reduce<unknown>((outer, key) => asFields(outer)[key], claims);

/** Some providers send a single group as text, and not as a list. */
const readGroups = (claim: unknown): string[] =>
  [claim]
    .flat()
    .filter((group) => typeof group === "string" || typeof group === "number")
    .map((group) => toStorableText(String(group)));

interface OpenIdOptions {
  isOurs?: (claims: Claims) => boolean;
  groupsClaim?: string;
  scopes?: string[];
}

function openId(issuer: string, provider: string, { isOurs = () => true, groupsClaim, scopes = [] }: OpenIdOptions) {
  return {
    wellKnown: `${issuer.replace(/\/+$/, "")}/.well-known/openid-configuration`,
    authorization: { params: { scope: ["openid", "email", "profile", ...scopes].join(" ") } },
    // Some issuers put the email address and groups in the ID token, and others provide them only at the userinfo endpoint.
    userinfo: {
      async request({ client, tokens }) {
        const set = tokens as Parameters<typeof client.userinfo>[0] & { claims(): Claims };
        const claims = set.claims();
        const hasGroups = !groupsClaim || findClaim(claims, groupsClaim) !== undefined;
        if (!claims.email) return { ...claims, ...(await client.userinfo(set)) };
        if (hasGroups) return claims;
        // The ID token is enough to sign in, so a failure here costs the person only their groups.
        return { ...(await client.userinfo(set).catch(logError("could not read a person's groups"))), ...claims };
      },
    },
    idToken: true,
    profile(claims): Visitor {
      const email = String(claims.email).toLowerCase();
      const isVerified = hasVerifiedEmail(claims) && isOurs(claims);
      const id = String(claims.sub);
      const groups = groupsClaim ? readGroups(findClaim(claims, groupsClaim)) : undefined;
      return { id, account: { provider, subject: id, label: email }, emails: isVerified ? [email] : [], groups };
    },
  } satisfies Partial<Provider>;
}

function gitHub(services: Services, url: string) {
  const base = `${url.replace(/\/+$/, "")}/login/oauth`;
  return {
    issuer: base,
    authorization: { url: `${base}/authorize`, params: { scope: "user:email" } },
    token: `${base}/access_token`,
    // `profile` reads the account itself.
    userinfo: { request: () => ({}) },
    async profile(_claims, tokens: TokenSet): Promise<Visitor> {
      const { account, emails } = await readSignedInAccount(services.config.current, tokens.access_token);
      return { id: account.subject, account, emails };
    },
  } satisfies Partial<Provider>;
}

/** The providers that config.yaml sets up. */
export function configuredProviders(services: Services): Provider[] {
  const { signIn, variables } = services.config.current;
  const { github, slack, oidc } = signIn;
  const providers: Provider[] = [];
  if (github)
    providers.push({
      ...oauth(services, "github", "GitHub", github),
      ...gitHub(services, github.url),
      checks: ["state"],
    });
  if (slack) {
    const { origin } = new URL(variables.SLACK_API_URL || "https://slack.com");
    // Any workspace can use the app, and its admin controls its members' email addresses, so trust only our workspace.
    const isOurs = (claims: Claims): boolean => claims["https://slack.com/team_id"] === slack.team;
    providers.push({
      ...oauth(services, "slack", "Slack", slack),
      ...openId(origin, "slack", { isOurs }),
      checks: ["state", "nonce"],
    });
  }
  if (oidc) {
    providers.push({
      ...oauth(services, "oidc", oidc.name, oidc),
      ...openId(oidc.issuer, oidcProvider(oidc.issuer), oidc),
      checks: ["pkce", "state", "nonce"],
    });
  }
  return providers;
}

/**
 * Returns the first email address that the list allows, exactly or by domain. A domain does not include its subdomains.
 */
export function findAllowedEmail(allow: readonly string[], emails: readonly string[]): string | undefined {
  return emails.find((email) => {
    const [, domain] = /^[^@]+@([^@]+)$/.exec(email) ?? [];
    return domain && [email, domain, `@${domain}`].some((entry) => allow.includes(entry));
  });
}
