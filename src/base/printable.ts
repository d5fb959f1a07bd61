/** Names come from untrusted content, and a terminal or a page obeys control characters. `kept` are left as they are. */
export function printable(text: string, kept = ''): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    kept.includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
