// Many programs draw a QR code as hundreds of small shapes. This paints just the part of a page where such a grid lies.
import type { GreyImage, Picture } from '../picture/picture.js';
import { Lexer } from './lexer.js';
import { Keyword } from './values.js';

type Matrix = readonly [number, number, number, number, number, number];
type Point = readonly [x: number, y: number];
type Edge = readonly [from: Point, to: Point];

interface Shape {
  readonly edges: readonly Edge[];
  readonly grey: number;
  readonly isEvenOdd: boolean;
}

interface State {
  matrix: Matrix;
  fill: number;
  stroke: number;
  lineWidth: number;
}

/** The smallest QR code has over a hundred edges that are one cell long. */
const MIN_CELL_EDGES = 60;
const MAX_EDGES = 200_000;
const PIXELS_PER_CELL = 3;
const MARGIN_CELLS = 8;
const MAX_PIXELS_PER_EDGE = 1000;
/** Shapes may lie on one another, so painting stops after this many times the picture. */
const MAX_PAINT_FACTOR = 16;

const apply = ([a, b, c, d, e, f]: Matrix, x = 0, y = 0): Point => [a * x + c * y + e, b * x + d * y + f];
const outline = (points: Point[]): Edge[] => points.map((point, index) => [points.at(index - 1) as Point, point]);

function greyOf(colour: number[]): number {
  const mean = colour.slice(0, 3).reduce((sum, part) => sum + part, 0) / Math.min(3, colour.length);
  return 255 * (colour.length === 4 ? Math.max(0, 1 - mean - (colour[3] as number)) : mean || 0);
}

function strokeOf([[x0, y0], [x1, y1]]: Edge, width: number): Edge[] {
  const scale = width / 2 / (Math.hypot(x1 - x0, y1 - y0) || 1);
  const [dx, dy] = [(y1 - y0) * scale, (x0 - x1) * scale];
  return outline([
    [x0 + dx, y0 + dy],
    [x1 + dx, y1 + dy],
    [x1 - dx, y1 - dy],
    [x0 - dx, y0 - dy],
  ]);
}

/** A curve counts as a straight line. Text, pictures and clipping are left out. */
function readShapes(content: Buffer): Shape[] {
  const shapes: Shape[] = [];
  const saved: State[] = [];
  let state: State = { matrix: [1, 0, 0, 1, 0, 0], fill: 0, stroke: 0, lineWidth: 1 };
  let path: Point[][] = [];
  let operands: number[] = [];
  let edgeCount = 0;
  const lexer = new Lexer(content, 0, content.length);
  for (let token = lexer.next(); token !== undefined && edgeCount < MAX_EDGES; token = lexer.next()) {
    if (typeof token === 'number') operands.push(token);
    if (!(token instanceof Keyword)) continue;
    const { word } = token;
    const { matrix } = state;
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = operands;
    if (word === 'q') saved.push({ ...state });
    else if (word === 'Q') state = saved.pop() ?? state;
    else if (word === 'cm') {
      const linear: Matrix = [matrix[0], matrix[1], matrix[2], matrix[3], 0, 0];
      state.matrix = [...apply(linear, a, b), ...apply(linear, c, d), ...apply(matrix, e, f)];
    } else if (word === 'w') state.lineWidth = a;
    else if (word === 'm') path.push([apply(matrix, a, b)]);
    else if (word === 're')
      path.push([apply(matrix, a, b), apply(matrix, a + c, b), apply(matrix, a + c, b + d), apply(matrix, a, b + d)]);
    else if (/^[lcvy]$/.test(word)) path.at(-1)?.push(apply(matrix, operands.at(-2), operands.at(-1)));
    else if (/^(?:g|rg|k|scn?)$/.test(word)) state.fill = greyOf(operands);
    else if (/^(?:G|RG|K|SCN?)$/.test(word)) state.stroke = greyOf(operands);
    else if (/^(?:[fFBb]\*?|[Ssn])$/.test(word)) {
      const isStroke = word === 'S' || word === 's';
      const width = state.lineWidth * Math.hypot(matrix[0], matrix[1]);
      const edges = (word === 'n' ? [] : path).flatMap((points) =>
        isStroke
          ? outline(points)
              .slice(1)
              .flatMap((line) => strokeOf(line, width))
          : outline(points),
      );
      shapes.push({ edges, grey: isStroke ? state.stroke : state.fill, isEvenOdd: word.endsWith('*') });
      edgeCount += edges.length;
      path = [];
    }
    operands = [];
  }
  return shapes;
}

function paint(shapes: Shape[], width: number, height: number, toPixel: (point: Point) => Point): GreyImage {
  const pixels = new Uint8Array(width * height).fill(255);
  let workLeft = pixels.length * MAX_PAINT_FACTOR;
  for (const { edges, grey, isEvenOdd } of shapes) {
    const rows = new Map<number, [x: number, direction: number][]>();
    for (const [from, to] of edges) {
      const [[x0, y0], [x1, y1]] = [toPixel(from), toPixel(to)];
      const last = Math.min(height, Math.round(Math.max(y0, y1)));
      for (let y = Math.max(0, Math.round(Math.min(y0, y1))); y < last && workLeft > 0; y++) {
        const x = Math.round(x0 + ((x1 - x0) * (y + 0.5 - y0)) / (y1 - y0));
        if (!rows.has(y)) rows.set(y, []);
        rows.get(y)?.push([Math.max(0, Math.min(width, x)), y1 > y0 ? 1 : -1]);
        workLeft -= MAX_PAINT_FACTOR;
      }
    }
    for (const [y, crossings] of rows) {
      let [winding, start] = [0, 0];
      for (const [x, direction] of crossings.sort((one, other) => one[0] - other[0])) {
        if (isEvenOdd ? winding % 2 !== 0 : winding !== 0) pixels.fill(grey, y * width + start, y * width + x);
        [winding, start] = [winding + direction, x];
      }
      workLeft -= width >> 6;
    }
  }
  return { width, height, pixels };
}

/** The part of a page's content that is drawn in equal square cells, if there is one. */
export function findDrawnGrid(content: Buffer): Picture | undefined {
  if ((content.toString('latin1').match(/\s(?:re|l)\s/g)?.length ?? 0) < MIN_CELL_EDGES) return undefined;
  const shapes = readShapes(content);
  const byLength = new Map<number, Point[]>();
  for (const [from, to] of shapes.flatMap(({ edges }) => edges)) {
    // Lengths within about a tenth count as one.
    const step = Math.round(Math.log2(Math.hypot(to[0] - from[0], to[1] - from[1])) * 8);
    if (Number.isFinite(step) && !byLength.get(step)?.push(from)) byLength.set(step, [from]);
  }
  const [step = 0, points = []] = [...byLength].sort((one, other) => other[1].length - one[1].length)[0] ?? [];
  if (points.length < MIN_CELL_EDGES) return undefined;
  const cell = 2 ** (step / 8);
  const extent = (axis: 0 | 1): [start: number, pixels: number] => {
    const values = Float64Array.from(points, (point) => point[axis]).sort();
    const cells = ((values.at(-1) as number) - (values[0] as number)) / cell + 2 * MARGIN_CELLS;
    return [(values[0] as number) - MARGIN_CELLS * cell, Math.ceil(cells * PIXELS_PER_CELL)];
  };
  const [[left, width], [bottom, height]] = [extent(0), extent(1)];
  // Hairlines of tables and charts are strewn far more thinly than a code's cells.
  if (!(width * height <= points.length * MAX_PIXELS_PER_EDGE)) return undefined;
  const scale = PIXELS_PER_CELL / cell;
  const toPixel = ([x, y]: Point): Point => [(x - left) * scale, height - (y - bottom) * scale];
  return { width, height, read: () => paint(shapes, width, height, toPixel) };
}
