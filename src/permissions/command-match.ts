import { fits } from "./wildcards.ts";

const isOption = (word = ""): boolean => /^[-+]./.test(word);

/**
 * Whether a command does what the words of a restricting rule say, however its options are placed: `git push` catches
 * `git -C . push`, and `rm -rf` catches `rm x -f -r`. Any word after an option may be that option's value.
 * `open` lets more operands follow.
 */
export function amountsTo([program = "", ...args]: string[], [name = "", ...wanted]: string[], open: boolean): boolean {
  if (!fits(name, program)) return false;
  const hasOption = (option: string): boolean =>
    args.some((arg) => fits(option, arg) || fits(`${option}=*`, arg)) ||
    (/^-\w+$/.test(option) &&
      [...option.slice(1)].every((letter) => args.some((arg) => /^-\w+$/.test(arg) && arg.includes(letter))));
  if (!wanted.filter(isOption).every(hasOption)) return false;

  const operands = wanted.filter((word) => !isOption(word));
  // How many of the operands have been found, in each possible reading.
  let found = new Set([0]);
  args.forEach((arg, index) => {
    if (isOption(arg)) return;
    const next = [...found].flatMap((count) => [
      ...(count < operands.length && fits(operands[count] ?? "", arg) ? [count + 1] : []),
      ...(isOption(args[index - 1]) || (open && count === operands.length) ? [count] : []),
    ]);
    found = new Set(next);
  });
  return found.has(operands.length);
}
