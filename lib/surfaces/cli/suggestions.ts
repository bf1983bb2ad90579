// Messages are shared with chat, where a command is typed alone. In a shell it needs the program's name first.
import type { Command } from "#core/command.ts";
import { matchCommand } from "#features/chat/lookup.ts";

/** Puts the program's name before each command that a message suggests in backticks. */
export function withProgram(message: string, program: string, commands: readonly Command[]): string {
  return message.replace(/`([^`\n]+)`/g, (all, quoted: string) => {
    // A single word, such as `review` or `compare`, is more often a name than a command.
    const isCommand = matchCommand(commands, quoted.split(" "))?.found.name.includes(".");
    return isCommand ? `\`${program} ${quoted}\`` : all;
  });
}
