import type { Command } from 'commander';
import { messageOf } from '../base/errors.js';
import { EXIT_ERROR, newCommand, printable } from './command.js';

const log = (text: string): void => console.error(`sallyport: ${printable(text)}`);

async function guardMcp(target: string[], { header = [] }: { header?: string[] }): Promise<void> {
  const { runMcpGuard } = await import('../guard/mcp/run.js');
  const status = await runMcpGuard(target, header, log).catch((error) => {
    log(messageOf(error));
    return EXIT_ERROR;
  });
  // The client may keep its end of standard input open, so the process would not end by itself.
  process.stdout.write('', () => process.exit(status));
}

export function guardCommand(): Command {
  const mcp = newCommand('mcp', 'Stands in for an MCP server, and scans what passes.')
    .usage('-- COMMAND... | [--header <line>] URL')
    .argument('<server...>', "the server's command after --, or its Streamable HTTP URL")
    .option(
      '--header <line>',
      // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the option's own syntax.
      'for a URL, such as "Authorization: Bearer ${TOKEN}", where ${TOKEN} is read from the environment',
      (line, earlier: string[] = []) => [...earlier, line],
    )
    .action(guardMcp);
  const hook = newCommand('hook', "Answers a coding agent's hook event on standard input.").action(async () =>
    (await import('../guard/hook.js')).runHook(),
  );
  return newCommand('guard', "Puts the scan in an agent's path. SALLYPORT_URL and SALLYPORT_API_KEY name the server.")
    .addCommand(mcp)
    .addCommand(hook);
}
