export type FileFamily =
  'executable' | 'archive' | 'document' | 'mail' | 'script' | 'text' | 'image' | 'media' | 'data';

export interface FileType {
  /** A stable lower-case name, such as `pe`, `pdf`, `docx` or `javascript`. */
  readonly id: string;
  readonly mime: string;
  readonly family: FileFamily;
  /** Usual extensions, without the dot. A profile's `allowedTypes` may name these or the id. */
  readonly extensions: readonly string[];
  /** Whether the bytes are characters, so that `text` can be read. */
  readonly isText: boolean;
}
