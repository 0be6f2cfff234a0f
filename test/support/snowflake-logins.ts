/** The stand-in's logins: who gets a token, and which tokens count. */
import { createHash, createPublicKey, generateKeyPairSync, randomUUID, verify } from "node:crypto";

export const [PAT, OAUTH_TOKEN, PASSWORD] = ["pat-0123456789", "oauth-0123456789", "correct horse"];
export const KEYS = generateKeyPairSync("rsa", { modulusLength: 2048 });

export const refuse = (code, message) => [200, { success: false, code, message, data: null }];
export const succeed = (data, code = null) => [200, { success: true, code, message: null, data }];
const sha256 = (data, encoding) => createHash("sha256").update(data).digest(encoding);
const mint = (set, value?) => {
  const token = randomUUID();
  set.set(token, value);
  return token;
};

function isValidJwt(token) {
  const [head, claims, signature = ""] = token.split(".");
  const key = createPublicKey(KEYS.privateKey);
  if (!verify("sha256", Buffer.from(`${head}.${claims}`), key, Buffer.from(signature, "base64url"))) return false;
  const [{ alg }, { iss, sub, iat, exp }] = [head, claims].map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const fingerprint = sha256(key.export({ type: "spki", format: "der" }), "base64");
  const isCurrent = exp - iat <= 3_600 && iat * 1000 <= Date.now() && exp * 1000 > Date.now();
  return alg === "RS256" && sub === "ORG-ACME.ADA" && iss === `${sub}.SHA256:${fingerprint}` && isCurrent;
}

export class Logins {
  /** What was asked for, in order: an authenticator, a grant type, `RENEW`, `BROWSER` or `CLOSE`. */
  events = [];
  lifetimeSeconds = 3_600;
  sessions = new Map();
  masters = new Map();
  accessTokens = new Map();
  /** Codes, refresh tokens and sign-on tokens, each good once. */
  #once = new Map();
  #idTokens = new Map();

  expireTokens() {
    for (const session of this.sessions.values()) session.expired = true;
    this.accessTokens.clear();
  }

  /** Gives the session, if any, or the refusal. */
  check({ authorization = "", "x-snowflake-authorization-token-type": type, "x-api-key": apiKey }) {
    const session = this.sessions.get(/^Snowflake Token="(.+)"$/.exec(authorization)?.[1]);
    if (session) return session.expired ? { refusal: refuse("390112", "Your session has expired.") } : { session };
    const token = /^Bearer (.+)$/.exec(authorization)?.[1] ?? "";
    const isValid = {
      PROGRAMMATIC_ACCESS_TOKEN: () => token === PAT,
      KEYPAIR_JWT: () => isValidJwt(token),
      OAUTH: () => token === OAUTH_TOKEN || this.accessTokens.has(token),
    }[type];
    return isValid?.() && apiKey === undefined
      ? {}
      : { refusal: [401, { code: "390303", message: `Invalid token ${token}.` }] };
  }

  #take(token) {
    const value = this.#once.get(token);
    this.#once.delete(token);
    return value;
  }

  #open(role) {
    const session = { role };
    return { token: mint(this.sessions, session), masterToken: mint(this.masters, session) };
  }

  routes = {
    "/session/v1/login-request": ({ query, body: { data } }) => {
      this.events.push(data.AUTHENTICATOR);
      const isProven = {
        SNOWFLAKE: () => data.PASSWORD === PASSWORD,
        EXTERNALBROWSER: () => this.#take(data.TOKEN)?.proof === data.PROOF_KEY,
        ID_TOKEN: () => this.#idTokens.has(data.TOKEN),
      }[data.AUTHENTICATOR];
      if (data.ACCOUNT_NAME !== "ORG-ACME" || data.LOGIN_NAME !== "ada" || !isProven?.())
        return refuse("390100", "Incorrect username or password was specified.");
      const wantsId =
        data.AUTHENTICATOR === "EXTERNALBROWSER" && data.SESSION_PARAMETERS.CLIENT_STORE_TEMPORARY_CREDENTIAL;
      const idToken = wantsId ? mint(this.#idTokens) : null;
      return succeed({
        ...this.#open(query.get("roleName")?.toUpperCase()),
        validityInSeconds: this.lifetimeSeconds,
        idToken,
      });
    },
    "/session/token-request": ({ headers, body }) => {
      this.events.push(body.requestType);
      const old = this.masters.get(/"(.+)"/.exec(headers.authorization)?.[1]);
      if (!old || old !== this.sessions.get(body.oldSessionToken))
        return refuse("390114", "Authentication token has expired.");
      const { token: sessionToken, masterToken } = this.#open(old.role);
      return succeed({ sessionToken, masterToken, validityInSecondsST: this.lifetimeSeconds });
    },
    "/session": ({ headers }) => {
      this.events.push("CLOSE");
      return succeed(this.sessions.delete(/"(.+)"/.exec(headers.authorization)?.[1]));
    },
    "/session/authenticator-request": ({ url, body: { data } }) =>
      succeed({ ssoUrl: `${url.origin}/sso?port=${data.BROWSER_MODE_REDIRECT_PORT}`, proofKey: "proof" }),
    "/sso": ({ query }) => {
      this.events.push("BROWSER");
      return [
        302,
        {},
        { location: `http://127.0.0.1:${query.get("port")}/?token=${mint(this.#once, { proof: "proof" })}` },
      ];
    },
    "/oauth/authorize": ({ query }) => {
      this.events.push("BROWSER");
      const asked = Object.fromEntries(query);
      const isValid =
        asked.client_id === "LOCAL_APPLICATION" &&
        asked.response_type === "code" &&
        asked.code_challenge_method === "S256" &&
        /^http:\/\/127\.0\.0\.1:\d+\/$/.test(asked.redirect_uri) &&
        asked.scope === "refresh_token session:role:ANALYST";
      if (!isValid) return [400, { error: "invalid_request" }];
      return [302, {}, { location: `${asked.redirect_uri}?state=${asked.state}&code=${mint(this.#once, asked)}` }];
    },
    "/oauth/token-request": ({ headers, body }) => {
      this.events.push(body.grant_type);
      const asked = this.#take(body.code ?? body.refresh_token);
      const isProven = body.code
        ? asked?.code_challenge === sha256(body.code_verifier, "base64url") && asked.redirect_uri === body.redirect_uri
        : asked;
      if (headers.authorization !== `Basic ${btoa("LOCAL_APPLICATION:LOCAL_APPLICATION")}` || !isProven)
        return [400, { error: "invalid_grant" }];
      return [
        200,
        {
          access_token: mint(this.accessTokens),
          refresh_token: mint(this.#once, asked),
          expires_in: this.lifetimeSeconds,
        },
      ];
    },
  };
}
