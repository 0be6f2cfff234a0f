/** What well-known programs do to the files that they are given. */

export type FileUse = {
  /** The arguments that it certainly changes or removes. */
  writes: string[];
  /** Whether it goes through all that is in a folder, and if so whether it passes over hidden names. */
  descends?: "all" | "visible";
  /** It works on the current folder although no argument says so. */
  here?: boolean;
};

const CHANGES_ALL = /^(rm|rmdir|unlink|shred|mv|tee|touch|truncate|chmod|chown|chgrp|sponge|patch)$/;
const CHANGES_LAST = /^(cp|ln|install|rsync)$/;
const GIT_CHANGES = /^(rm|mv|restore|checkout)$/;
const ALWAYS_DESCENDS = /^(mv|tar|rsync)$/;
const MAY_DESCEND = /^([ef]?grep|rm|cp|scp|zip|diff|chmod|chown|chgrp)$/;

export function fileUse([name = "", ...args]: string[], exists: (path: string) => boolean): FileUse {
  const operands = args.filter((arg) => !arg.startsWith("-"));
  const has = (option: RegExp): boolean => args.some((arg) => option.test(arg));
  // A search's first operand is its pattern.
  const here = /grep$|^rg$/.test(name) && !operands.slice(1).some(exists);
  if (name === "rg") return { writes: [], here, descends: has(/^(--hidden|-\w*(uu|\.))/) ? "all" : "visible" };
  if (name === "find" && has(/^-(delete|exec|execdir)$/)) {
    return { writes: has(/^-delete$/) ? operands.filter(exists) : [], descends: "all" };
  }

  let writes: string[] = [];
  if (CHANGES_ALL.test(name)) writes = operands;
  else if (CHANGES_LAST.test(name)) writes = operands.slice(-1);
  else if (/^(g?sed|perl)$/.test(name) && has(/^(-[a-zE]*i|--in-place)/)) writes = operands.filter(exists);
  else if (name === "git" && operands.slice(0, 2).some((word) => GIT_CHANGES.test(word))) {
    writes = operands.filter(exists);
  } else if (name === "dd") writes = args.flatMap((arg) => /^of=(.+)/s.exec(arg)?.[1] ?? []);
  if (/^(cp|mv|ln|install)$/.test(name)) {
    // Into a folder, each file keeps its name.
    const into = (file: string): string => `${operands.at(-1)}/${file.split("/").at(-1)}`;
    if (exists(`${operands.at(-1)}/`))
      writes = [...(name === "mv" ? operands.slice(0, -1) : []), ...operands.slice(0, -1).map(into)];
  }

  const recursive = /grep$/.test(name)
    ? /^(-\w*[rR]|--(dereference-)?recursive)/
    : /^(-\w*[rRa]|--recursive|--archive)/;
  const descends = ALWAYS_DESCENDS.test(name) || (MAY_DESCEND.test(name) && has(recursive));
  return descends ? { writes, here, descends: "all" } : { writes };
}
