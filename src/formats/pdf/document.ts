import type { Content } from '../content.js';
import { type Decrypter, openEncryption } from './encryption.js';
import { applyFilters, type DecodeFailure, type Filter } from './filters.js';
import { Lexer } from './lexer.js';
import { type PdfObject, readObjects, readValue } from './objects.js';
import { type Dictionary, dictionaryOf, listOf, numberOr, Reference, Stream, textOf, type Value } from './values.js';

const MAX_REFERENCE_HOPS = 16;
/** A file this short is a header and a remark, with nothing in it left unread. */
const MAX_BARE_HEADER_BYTES = 128;
/** Encryption dictionaries tried. A file has one, or two when a PDF is attached to it unpacked. */
const MAX_TRAILERS_TRIED = 8;
/** What all object streams of a document may unpack to. */
const MAX_OBJECT_STREAM_BYTES = 256 * 1024 * 1024;

/** The objects of a PDF, decrypted and with object streams opened. */
export class PdfDocument {
  readonly objects: PdfObject[];
  readonly trailers: readonly Dictionary[];
  /** `opened` means that it is encrypted, but needs no password. */
  readonly encryption: 'none' | 'opened' | 'locked' = 'none';
  /** What could not be read. */
  readonly problems = new Set<string>();
  readonly #definitions = new Map<number, PdfObject[]>();
  readonly #current = new Map<number, PdfObject>();
  #decrypter: Decrypter | undefined;
  #valuesLeft: number;

  constructor(bytes: Buffer) {
    const file = readObjects(bytes);
    this.objects = file.objects;
    this.trailers = file.trailers;
    this.#valuesLeft = file.valuesLeft;
    if (!file.complete) this.problems.add('the PDF has too many objects, or they are nested too deeply');
    if (file.truncated) this.problems.add('the PDF is corrupt: it ends in the middle of an object');
    if (file.objects.length === 0 && bytes.length > MAX_BARE_HEADER_BYTES)
      this.problems.add('the PDF is corrupt: it has no objects');
    for (const object of this.objects) this.#index(object);
    this.encryption = this.#decrypt();
    if (this.encryption !== 'locked') this.#openObjectStreams();
  }

  /** Follows references to their newest definitions. */
  readonly resolve = (value: Value | undefined): Value | undefined => {
    let target = value;
    for (let hops = 0; target instanceof Reference; hops++) {
      target = hops < MAX_REFERENCE_HOPS ? this.#current.get(target.objectNumber)?.value : undefined;
    }
    return target;
  };

  /** Every definition that a reference has had and that `seen` has not, since a viewer may be pointed at any. */
  versions(value: Value | undefined, seen: Set<number>): Value[] {
    const found: Value[] = [];
    const pending = value === undefined ? [] : [value];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (!(next instanceof Reference)) found.push(next);
      else if (!seen.has(next.objectNumber)) {
        seen.add(next.objectNumber);
        for (const object of this.#definitions.get(next.objectNumber) ?? []) pending.push(object.value);
      }
    }
    return found;
  }

  /** The value at the end of a path of keys. */
  get(owner: Value | undefined, ...keys: string[]): Value | undefined {
    let value = this.resolve(owner);
    for (const key of keys) value = this.resolve(dictionaryOf(value)?.get(key));
    return value;
  }

  /** The text string at the end of a path of keys. */
  text(owner: Value | undefined, ...keys: string[]): string | undefined {
    const value = this.get(owner, ...keys);
    return Buffer.isBuffer(value) ? textOf(value) : undefined;
  }

  /** Decrypts and unpacks a stream, or only its first `rawBytes` stored bytes. */
  decode(stream: Stream, maxBytes: number, rawBytes = stream.raw.length): Buffer | DecodeFailure {
    const filters = this.#filtersOf(stream);
    return applyFilters(this.#decryptStream(stream, stream.raw.subarray(0, rawBytes), filters), filters, maxBytes);
  }

  /** What a stream gives to its last filter, if that is `codec`. */
  decodeUpTo(codec: string, stream: Stream, maxBytes: number): Buffer | undefined {
    const filters = this.#filtersOf(stream);
    if (filters.at(-1)?.name !== codec) return undefined;
    const data = applyFilters(this.#decryptStream(stream, stream.raw, filters), filters.slice(0, -1), maxBytes);
    return typeof data === 'string' ? undefined : data;
  }

  #filtersOf(stream: Stream): Filter[] {
    const parameters = listOf(this.get(stream, 'DecodeParms') ?? this.get(stream, 'DP'));
    return listOf(this.get(stream, 'Filter')).map((name, index) => ({
      name: String(this.resolve(name)),
      parameters: dictionaryOf(this.resolve(parameters[index])),
    }));
  }

  #decryptStream(stream: Stream, raw: Buffer, [first]: Filter[]): Buffer {
    const decrypter = this.#decrypter;
    const type = stream.dictionary.get('Type');
    if (!decrypter || type === 'XRef' || (type === 'Metadata' && !decrypter.coversMetadata)) return raw;
    if (first?.name === 'Crypt' && (first.parameters?.get('Name') ?? 'Identity') === 'Identity') return raw;
    return (type === 'EmbeddedFile' ? decrypter.attachment : decrypter.stream)(raw, stream.number, stream.generation);
  }

  #index(object: PdfObject): void {
    const definitions = this.#definitions.get(object.number);
    if (definitions) definitions.push(object);
    else this.#definitions.set(object.number, [object]);
    const rival = this.#current.get(object.number);
    const wins = !rival || (rival.nested === object.nested ? object.offset >= rival.offset : rival.nested);
    if (wins) this.#current.set(object.number, object);
  }

  #decrypt(): PdfDocument['encryption'] {
    const encrypted = this.trailers.filter((trailer) => this.get(trailer, 'Encrypt', 'Filter') !== undefined);
    if (encrypted.length === 0) return 'none';
    for (const trailer of encrypted.slice(-MAX_TRAILERS_TRIED)) {
      const fileId = this.resolve(listOf(this.get(trailer, 'ID'))[0]);
      const settings = dictionaryOf(this.get(trailer, 'Encrypt')) as Dictionary;
      this.#decrypter ??= openEncryption(settings, Buffer.isBuffer(fileId) ? fileId : Buffer.alloc(0), this.resolve);
    }
    const decrypter = this.#decrypter;
    if (!decrypter) return 'locked';
    const decryptStrings = (value: Value, owner: PdfObject): Value => {
      if (Buffer.isBuffer(value)) return decrypter.string(value, owner.number, owner.generation);
      if (Array.isArray(value)) return value.map((entry) => decryptStrings(entry, owner));
      const dictionary = dictionaryOf(value);
      for (const [key, entry] of dictionary ?? []) dictionary?.set(key, decryptStrings(entry, owner));
      return value;
    };
    for (const object of this.objects) object.value = decryptStrings(object.value, object);
    return 'opened';
  }

  #openObjectStreams(): void {
    let bytesLeft = MAX_OBJECT_STREAM_BYTES;
    for (const holder of [...this.objects]) {
      if (!(holder.value instanceof Stream) || !holder.value.dictionary.has('First')) continue;
      const data = this.decode(holder.value, bytesLeft);
      if (data === 'too-large') bytesLeft = 0;
      if (typeof data !== 'string') bytesLeft -= data.length + this.#readObjectStream(holder, data);
      else if (!holder.nested) this.problems.add(`an object stream of the PDF could not be unpacked (${data})`);
    }
  }

  /** An object stream starts with pairs of a number and an offset. Returns how many bytes its objects span. */
  #readObjectStream(holder: PdfObject, data: Buffer): number {
    const first = numberOr(this.get(holder.value, 'First'), 0);
    const table = new Lexer(data.subarray(0, first));
    const body = new Lexer(data, 0, this.#valuesLeft);
    const withinLimits = (): boolean => bytesRead <= data.length * 2 && body.values <= body.maxValues;
    let bytesRead = 0;
    while (withinLimits()) {
      const number = table.next();
      const offset = table.next();
      if (typeof number !== 'number' || typeof offset !== 'number') break;
      const start = Math.max(0, Math.floor(first + offset));
      body.position = start;
      const object = { number, generation: 0, offset: holder.offset, nested: holder.nested, value: readValue(body) };
      bytesRead += Math.max(1, body.position - start);
      this.objects.push(object);
      this.#index(object);
    }
    this.#valuesLeft -= body.values;
    if (!withinLimits() || body.tooDeep)
      this.problems.add('the PDF has too many objects, or they are nested too deeply');
    return bytesRead;
  }
}

export function openPdf(content: Content): PdfDocument {
  return new PdfDocument(content.bytes);
}

/** A page that was revised counts once. */
export function countPdfPages(content: Content): number {
  const { objects } = content.parse(openPdf);
  const pages = objects.filter(({ value, nested }) => !nested && value instanceof Map && value.get('Type') === 'Page');
  return new Set(pages.map(({ number }) => number)).size;
}
