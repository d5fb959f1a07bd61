/** `deleteDBInstance`, `delete-db-instance` and `/delete/db_instance` all become `delete db instance`. */
export function wordsOf(text: string): string {
  return text
    .replace(/(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d)/g, ' ')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();
}

/** Joins a list of patterns, which a comma and white space separate, into one group. */
export function oneOf(list: string): string {
  return `(?:${list.trim().split(/,\s+/).join('|')})`;
}

/** Matches any of the listed terms as whole words. */
export function terms(list: string): RegExp {
  return new RegExp(`\\b${oneOf(list)}\\b`);
}

/** Matches a text that is exactly one of the listed terms. */
export function exactly(list: string): RegExp {
  return new RegExp(`^${oneOf(list)}$`);
}

/** Matches a text that ends in one of the listed terms, as the key `new owner email` ends in `email`. */
export function endingIn(list: string): RegExp {
  return new RegExp(`\\b${oneOf(list)}$`);
}
