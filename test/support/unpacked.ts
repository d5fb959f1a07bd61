import { createContent } from 'sallyport/formats';
import { findEmbedded, isArchive, likeliestText, mayCarryFiles, unpackArchive, unpackMail } from '#formats';

/** What the readers make of a file, one level deep: members as [name, bytes], and gaps as sentences. */
export async function unpacked(bytes: Buffer | string, name = '', maxChildBytes = 4 * 1024 * 1024) {
  const content = createContent(Buffer.from(bytes), name);
  const budget = { maxChildBytes, timeIsUp: false };
  const sources = [isArchive(content.type) ? unpackArchive(content, budget) : [], unpackMail(content, budget)];
  if (mayCarryFiles(content)) for (const { parts } of findEmbedded(content, budget)) sources.push(parts);

  const members: [string, Buffer][] = [];
  const texts: string[][] = [];
  const gaps: string[] = [];
  for (const source of sources) {
    for await (const part of source) {
      if (part.kind === 'member') {
        members.push([part.name, part.bytes]);
        texts.push([part.name, likeliestText(part.bytes, part.charset)]);
      } else gaps.push(part.kind === 'gap' ? part.reason : 'oversize');
    }
  }
  return { members, gaps, texts };
}
