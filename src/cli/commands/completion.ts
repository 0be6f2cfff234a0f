import { Argument, type Command } from "commander";

/** Each asks cortex itself, so the script never goes out of date. Where that offers nothing, the shell offers files. */
const SCRIPTS = {
  bash: `_cortex() {
  local IFS=$'\\n'
  COMPREPLY=($("\${COMP_WORDS[0]}" __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _cortex cortex cortex-acp`,
  zsh: `_cortex() {
  local -a found=(\${(f)"$("$words[1]" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _cortex cortex cortex-acp`,
  fish: `function __cortex_complete
  set -l words (commandline -opc)
  set -l typed (commandline -ct)
  $words[1] __complete -- $words[2..] "$typed" 2>/dev/null; or __fish_complete_path "$typed"
end
complete -c cortex -c cortex-acp -f -a '(__cortex_complete)'`,
};

/** What may stand after `words`. */
function candidates(command: Command, [word, ...rest]: string[], typed: string): readonly string[] {
  const help = command.createHelp();
  if (word === undefined) {
    if (typed.startsWith("-")) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
    const choices = command.registeredArguments.flatMap(({ argChoices }) => argChoices ?? []);
    return [...help.visibleCommands(command).map((child) => child.name()), ...choices];
  }
  const option = command.options.find(({ long, short }) => word === long || word === short);
  if (option?.required)
    return rest.length === 0 ? (option.argChoices ?? []) : candidates(command, rest.slice(1), typed);
  return candidates(command.commands.find((child) => child.name() === word) ?? command, rest, typed);
}

export function defineCompletion(program: Command): void {
  program
    .command("completion")
    .description("print the script that lets a shell complete cortex's commands and options")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(`${SCRIPTS[shell]}\n`));
  program
    .command("__complete", { hidden: true })
    .argument("[words...]")
    .action((words: string[]) => {
      const typed = words.pop() ?? "";
      const found = candidates(program, words, typed).filter((word) => word.startsWith(typed));
      process.stdout.write(found.map((word) => `${word}\n`).join(""));
      process.exitCode = found.length > 0 ? 0 : 1;
    });
}
