// Just enough ASN.1 DER to walk a signature: tag | length | content.

const MAX_CHILDREN = 256;

export class DerError extends Error {}

export class DerValue {
  readonly tag: number;
  readonly content: Buffer;
  /** The bytes of the header and the content together. */
  readonly length: number;

  /** Reads the value that starts `bytes`. */
  constructor(bytes: Buffer) {
    if (bytes.length < 2) throw new DerError('A value is cut short');
    const first = bytes.readUInt8(1);
    const lengthBytes = first < 0x80 ? 0 : first - 0x80;
    if (first === 0x80 || lengthBytes > 4 || 2 + lengthBytes > bytes.length) throw new DerError('A length is invalid');
    this.tag = bytes.readUInt8(0);
    this.length = 2 + lengthBytes + (lengthBytes === 0 ? first : bytes.readUIntBE(2, lengthBytes));
    if (this.length > bytes.length) throw new DerError('A value is cut short');
    this.content = bytes.subarray(2 + lengthBytes, this.length);
  }

  children(): DerValue[] {
    const children: DerValue[] = [];
    for (let at = 0; at < this.content.length; at += (children.at(-1) as DerValue).length) {
      if (children.length === MAX_CHILDREN) throw new DerError('A value has too many parts');
      children.push(new DerValue(this.content.subarray(at)));
    }
    return children;
  }

  /** Follows a path of child positions. */
  at(...path: number[]): DerValue {
    return path.reduce<DerValue>((value, position) => {
      const child = value.children()[position];
      if (!child) throw new DerError('A part is missing');
      return child;
    }, this);
  }

  childTagged(tag: number): DerValue | undefined {
    return this.children().find((child) => child.tag === tag);
  }

  /** The content in hex, by which object identifiers are compared. */
  get hex(): string {
    return this.content.toString('hex', 0, 64);
  }

  /** A UTCTime or GeneralizedTime, in Unix seconds. */
  get seconds(): number {
    const text = this.content.toString('latin1', 0, 32);
    const century = Number(text.slice(0, 2)) < 50 ? '20' : '19';
    const digits = this.tag === 0x17 ? century + text : text;
    const time = Date.parse(digits.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/, '$1-$2-$3T$4:$5:$6'));
    if (Number.isNaN(time)) throw new DerError('A time is invalid');
    return time / 1000;
  }
}
