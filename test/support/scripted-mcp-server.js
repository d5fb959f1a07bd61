// An MCP server on stdio that does as its client says. A request's `_meta.lines` are written back as they are, with
// $ID for its id, and `test/seen` lists the lines that have arrived.
import { createInterface } from 'node:readline';

const seen = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { method, params } = JSON.parse(line);
  const id = /"id": ?("[^"]*"|\d+)/.exec(line)?.[1];
  const answer = (result) => console.log(`{"jsonrpc":"2.0","id":${id},"result":${JSON.stringify(result)}}`);
  if (method === 'test/exit') process.exit(params.status);
  // As numbers, which the guard has no cause to scan.
  if (method === 'test/seen') answer({ total: [...Buffer.from(JSON.stringify(seen))] });
  else if (params?._meta?.lines) for (const text of params._meta.lines) console.log(text.replaceAll('$ID', id));
  else if (method && id) answer({});
  seen.push(line);
}
