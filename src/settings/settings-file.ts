import { readFileSync, statSync } from "node:fs";
import type { ParseError } from "jsonc-parser";
import type * as z from "zod";
import { errnoOf, Failure, messageOf } from "../actors/failure.ts";
import { decode, withoutBom } from "../text/encoding.ts";
import { describeIssues } from "../text/json.ts";

/**
 * A JSON file that people edit: comments, trailing commas and any encoding are fine, and a missing or empty file
 * counts as `{}`. The returned function gives its present value, and reads the file again only after a change.
 * A file that cannot be understood is a failure and never a default, since a default could be less safe.
 */
export function settingsFile<T>(path: string, schema: z.ZodType<T>): () => Promise<T> {
  let known: { stamp: string; value: T } | undefined;
  return async () => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      const stamp = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
      if (known?.stamp !== stamp) known = { stamp, value: stats ? await read(path, schema) : schema.parse({}) };
      return known.value;
    } catch (error) {
      throw errnoOf(error) ? new Failure("bad_settings", `Cannot read ${path}: ${messageOf(error)}`) : error;
    }
  };
}

async function read<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } = await import("jsonc-parser");
  const decoded = await decode(readFileSync(path));
  if (!decoded) throw new Failure("bad_settings", `${path} is not a text file. Save it as UTF-8, or remove it.`);
  const text = withoutBom(decoded.text);
  const fault = (offset: number, problem: string): Failure => {
    const line = text.slice(0, offset).split(/\r\n?|\n/).length;
    return new Failure("bad_settings", `${path}, line ${line}: ${problem}. Correct the file and try again.`);
  };

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    throw fault(errors[0].offset, `not valid JSON (${problem.toLowerCase()})`);
  }
  const result = schema.safeParse(tree ? getNodeValue(tree) : {});
  if (result.success) return result.data;
  const place = tree && findNodeAtLocation(tree, result.error.issues[0]?.path as (string | number)[]);
  throw fault(place?.offset ?? 0, describeIssues(result.error));
}
