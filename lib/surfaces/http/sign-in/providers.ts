import type { TokenSet } from "next-auth";
import type { OAuthConfig } from "next-auth/providers/oauth";
import type { Services } from "#core/services.ts";
import { readSignedInAccount } from "#integrations/github/accounts.ts";
import type { Account } from "#platform/access/identities.ts";

/** The identity that a sign-in provider returns. */
export interface Visitor {
  id: string;
  account: Account;
  /** Only the addresses that the provider has verified. */
  emails: string[];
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

function openId(issuer: string, provider: string, isOurs: (claims: Claims) => boolean = () => true) {
  return {
    wellKnown: `${issuer.replace(/\/+$/, "")}/.well-known/openid-configuration`,
    authorization: { params: { scope: "openid email profile" } },
    // Some issuers put the email address in the ID token, and others provide it only at the userinfo endpoint.
    userinfo: {
      async request({ client, tokens }) {
        const set = tokens as Parameters<typeof client.userinfo>[0] & { claims(): Claims };
        return set.claims().email ? set.claims() : client.userinfo(set);
      },
    },
    idToken: true,
    profile(claims): Visitor {
      const email = String(claims.email).toLowerCase();
      const isVerified = hasVerifiedEmail(claims) && isOurs(claims);
      const id = String(claims.sub);
      return { id, account: { provider, subject: id, label: email }, emails: isVerified ? [email] : [] };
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
      ...openId(origin, "slack", isOurs),
      checks: ["state", "nonce"],
    });
  }
  if (oidc) {
    // A subject is unique only within its issuer.
    const openIdOptions = openId(oidc.issuer, `oidc:${oidc.issuer.replace(/\/+$/, "")}`);
    providers.push({
      ...oauth(services, "oidc", oidc.name, oidc),
      ...openIdOptions,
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
