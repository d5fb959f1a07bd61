// busboy's parsers of header values. They are not in its documented interface, so package.json pins the version.
declare module 'busboy/lib/utils.js' {
  type Params = Readonly<Record<string, string | undefined>>;
  type Decoder = (latin1: string, hint: number) => string | undefined;

  export function parseContentType(value: string): { type: string; subtype: string; params: Params } | undefined;
  export function parseDisposition(value: string, decode: Decoder): { type: string; params: Params } | undefined;
  export function getDecoder(charset: string): Decoder;
  export function convertToUTF8(bytes: Buffer, charset: string, hint: number): string | undefined;
  export function basename(path: string): string;
}
