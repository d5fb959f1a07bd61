import { type NormalizedText, normalizeText } from 'sallyport/formats';
import { type Child, defineEngine } from 'sallyport/plugin';

/** Decoded text shorter than this is a word or an id, in which no signature would match. */
const MIN_DECODED_CHARS = 32;

function childrenOf({ views, files }: NormalizedText): Child[] {
  const texts = views.filter(({ kind, text }) => kind === 'decoded' && text.length >= MIN_DECODED_CHARS);
  return [
    // As code, since the engines for prose have read it as a view of its parent.
    ...texts.map(
      ({ text }, index): Child => ({
        name: `decoded-${index + 1}.txt`,
        content: text,
        role: 'code',
        origin: 'decoded',
      }),
    ),
    ...files.map(
      ({ bytes, type }, index): Child => ({
        name: `embedded-${index + 1}.${type.extensions[0] ?? 'bin'}`,
        content: bytes,
        origin: 'decoded',
      }),
    ),
  ];
}

export default defineEngine({
  contract: 1,
  name: 'encoded-files',
  version: '1.0.0',
  description: 'Hands files and text that are encoded in a text to the other engines.',
  technique: 'unpacking',
  runsPer: 'text',
  accepts: (item, request) => request.scanText && item.type.isText && item.role !== 'code',
  scan(item, context) {
    const normalized = item.parse(normalizeText);
    if (normalized.incomplete) context.incomplete(normalized.incomplete);
    const children = childrenOf(normalized);
    if (children.length === 0) return 'not-applicable';
    return (async () => {
      for (const child of children) if (!(await context.child(child))) break;
    })();
  },
});
