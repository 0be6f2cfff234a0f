import "../../bench/terminal.ts";
