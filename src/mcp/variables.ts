/** `${VAR}`, `${VAR:-default}` and `$VAR`, from cortex's own environment. VS Code and Cursor write `${env:VAR}`. */

const REFERENCE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}|\$([A-Za-z_]\w*)/g;

/** `values` are what came from the environment, and so may be secrets. */
export type Expansion = { value: unknown; unset: string[]; values: string[] };

/** Expands every string in `value`, once. A variable that is unset and has no default stays as it is written. */
export function expand(value: unknown): Expansion {
  const [unset, values] = [new Set<string>(), new Set<string>()];
  const replace = (written: string, braced?: string, fallback?: string, bare?: string): string => {
    const name = braced ?? bare ?? "";
    const found = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (!found && fallback !== undefined) return fallback;
    if (found === undefined) unset.add(name);
    else if (!/^(HOME|PATH|PWD|USER|TMPDIR)$/.test(name)) values.add(found);
    return found ?? written;
  };
  const visit = (_: string, item: unknown): unknown =>
    typeof item === "string" ? item.replace(REFERENCE, replace) : item;
  return { value: JSON.parse(JSON.stringify(value ?? null), visit), unset: [...unset], values: [...values] };
}

/** False for a password that merely has a dollar sign in it. */
export function isReference(text: string): boolean {
  return /\$\{(env:)?[A-Za-z_]\w*(\}|:-)|(^|\s)\$[A-Z_][A-Z\d_]*\b/.test(text) || expand(text).value !== text;
}
