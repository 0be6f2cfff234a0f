/** From what a connection says of its account to where requests go. */

export type AddressKeys = { account?: string; region?: string; host?: string; port?: string; protocol?: string };

export type Address = {
  /** As logins name it: in upper case, without a region. */
  accountName: string;
  origin: string;
  /** Tells this account from every other: as it is written before Snowflake's domain, with any host of its own. */
  account: string;
};

const DOMAIN = /\.snowflakecomputing\.(com|cn)$/;

/** People paste the address of their account for its name. */
function bare(text: string): string {
  return text.toLowerCase().replace(/^https?:\/\/|\/+$/g, "");
}

/** Undefined if the keys make no address. */
export function addressOf({ account = "", region, host, port, protocol }: AddressKeys): Address | undefined {
  const written = bare(account).replace(DOMAIN, "") || bare(host ?? "").split(/[.:]/)[0] || "";
  if (!/^[\w-]+(\.[\w-]+)*$/.test(written)) return undefined;
  const placed = region && !written.includes(".") ? `${written}.${region.toLowerCase()}` : written;
  // `ORG.ACCOUNT` is how SQL writes it. A region, unlike an account's own name, has a hyphen.
  const label = placed.replace(/^([^.-]+)\.(?!privatelink$|global$)(\w+)$/, "$1-$2").replace(/\.us-west-2$/, "");
  const usual = `${label}.snowflakecomputing.${label.includes(".cn-") ? "cn" : "com"}`;

  const scheme = protocol?.toLowerCase() ?? (/^http:/i.test(host ?? "") ? "http" : "https");
  const authority = host ? bare(host) : usual;
  const url = `${scheme}://${authority}${port && !/:\d+$/.test(authority) ? `:${port}` : ""}`;
  if (!/^https?:\/\/[^\s/\\@?#]+$/.test(url) || !URL.canParse(url)) return undefined;
  const { origin, host: reached } = new URL(url);
  return {
    accountName: label.replace(/\..*/, "").toUpperCase(),
    origin,
    account: reached === usual ? label : `${label}+${reached}`,
  };
}
