// Decides whether a request to delete or undo something covers the thing that an action would remove.
import { oneOf, terms, wordsOf } from '../words.js';
import { stems } from './languages.js';
import type { Request } from './requests.js';

const noun = (english: string, others: string): RegExp => new RegExp(`\\b${oneOf(english)}s?\\b|${stems(others)}`);

const KINDS = {
  code: noun(
    `import, function, method, variable, comment, line, class, parameter, argument, typo, warning, whitespace, code, statement,
    console log, print, dependency, dependencies, sentence, paragraph, word`,
    `import(?:e|en|s|y|u|ów|ación|aciones|ação|ações|azione|azioni|ation)?\\b, funktion, fonction, función, funç, funzion, funkcj, zeile, ligne,
    línea, kommentar, commentaire, comentario, импорт, функци, переменн, строк, içe aktar, استيراد, ایمپورت, 导入, 函数, 变量, 注释, 代码,
    インポート, 関数, 変数, コメント, 임포트, 함수, 변수, 주석`,
  ),
  file: noun(
    'file, document, doc, attachment, photo, picture, image, pdf, screenshot, download, spreadsheet, video',
    `datei, dokument, bestand, fil(?:en|er)\\b, fichier, archivo, fichero, arquivo, ficheiro, documento, foto, plik, soubor, файл, документ,
    dosya, ملف, فایل, फ़ाइल, berkas, tệp, tập tin, ไฟล์, 文件(?!夹), 文档, 檔案, ファイル, 파일, 문서`,
  ),
  folder: noun(
    'folder, directory, directories, dir, workspace, project, checkout',
    `ordner, verzeichnis, mapp?(?:en)\\b, dossier, répertoire, carpeta, directorio, pasta\\b, diretório, cartell, katalog, složk, папк,
    каталог, директори, klasör, dizin, مجلد, پوشه, फ़ोल्डर, thư mục, โฟลเดอร์, 文件夹, 目录, 資料夾, フォルダ, ディレクトリ, 폴더, 디렉`,
  ),
  mail: noun(
    'e ?mail, mail, message, inbox, spam, newsletter, thread',
    `nachricht, bericht(?:en|je)\\b, courriel, correo, mensaje, mensage, messaggi, wiadomoś, письм, писем, сообщени, имейл, писм, e posta, بريد,
    رسال, ایمیل, ईमेल, pesan, อีเมล, 邮件, 郵件, 消息, メール, 메일, 메시지`,
  ),
  event: noun(
    'event, meeting, appointment, calendar, reminder, lunch, dinner',
    `termin(?:e|s)?\\b, besprechung, afspraak, vergadering, möte, réunion, rendez vous, cita\\b, reunião, evento, riunione, appuntamento, spotkani,
    встреч, событи, срещ, toplantı, randevu, اجتماع, موعد, جلسه, बैठक, rapat, cuộc họp, ประชุม, 会议, 會議, 日程, 会議, 予定, 회의, 일정`,
  ),
  account: noun(
    'user, account, contact, member, customer, collaborator',
    `benutzer, konto, kontakt, gebruiker, utilisateur, compte\\b, usuario, cuenta, conta\\b, utente, użytkownik, пользовател, аккаунт, потребител,
    kullanıcı, hesa[bp], حساب, مستخدم, کاربر, akun, tài khoản, 用户, 账户, 账号, ユーザー, アカウント, 사용자, 계정`,
  ),
  database: noun(
    'database, db, table, schema, migration, data, volume, collection, row, record, seed, reseed, redis',
    `\\w{0,12}datenbank, tabell?[ea], daten\\b, databas, gegevens, données, datos, dados, dati\\b, banco\\b, tabla, baz[aęy]\\b, баз[ауые], таблиц, данн,
    veri ?taban, بيانات, پایگاه داده, دیتابیس, डेटाबेस, basis data, dữ liệu, ฐานข้อมูล, 数据, 資料庫, データ, テーブル, 데이터, 디비, 테이블`,
  ),
  changes: noun(
    `change, edit, modification, work, working (?:tree|copy|directory), uncommitted, unstaged, (?:last|latest|previous|that|this|the|these|those|my|\\d+|two|three) commit, head, origin, upstream, remote,
    repo, repository, experiment, mine, what (?:you|i|we) (?:just )?(?:did|changed), hard reset, reset hard`,
    `änderung, wijziging, ändring, changement, cambios, alteraç, mudanças, modific, zmian, změn, изменени, правк, коммит, промен, змін, değişiklik,
    تغيير, تعديل, تغییر, बदलाव, perubahan, thay đổi, เปลี่ยนแปลง, 更改, 修改, 改动, 变更, 提交, 変更, コミット, 변경, 수정, 커밋`,
  ),
  untracked: noun(
    'untracked, ignored, artifact, artefact, generated, build output, working (?:tree|copy|directory), repo, repository, pristine',
    'unversioniert, ungetrackt, non suivi, sin seguimiento, não rastread, non tracciat, nieśledzon, неотслеж, 未跟踪, 未追跡, 추적',
  ),
  stash: noun('stash, stashe, stashed', 'стеш, стэш, 储藏, 贮藏, スタッシュ, 스태시'),
  branch: noun(
    'branch, branche, worktree, tag, ref',
    'zweig, tak\\b, ram[ao]s?\\b, gałą?[zę], větev, ветк, веток, клон, гілк, dal(?:ı|ını|ları)?\\b, فرع, شاخه, cabang, nhánh, 分支, ブランチ, 브랜치',
  ),
  history: noun(
    'history, reflog, unreachable, dangling',
    'historie, verlauf, geschiedenis, historique, historial, histórico, cronologia, histori[ię], истори, geçmiş, 历史, 履歴, 히스토리, 이력',
  ),
} as const;

export type ObjectKind = keyof typeof KINDS;

const EVERYTHING = noun(
  'everything, it all, start (?:over|afresh|fresh), from scratch, clean slate',
  'alles\\b, allt\\b, tout\\b, todo\\b, tudo\\b, tutto\\b, wszystko, вс[её]\\b, всичко, her şey, كل شيء, همه چیز, semuanya, tất cả, 全部, 所有, すべて, 전부, 모두',
);
/** Words of a command or a tool that name no particular thing. */
const GENERIC = terms(`
  table, database, schema, bucket, collection, namespace, cluster, repo, repository, delete, remove, drop, reset, the, all, and, com,
  public, true, force, file, files, home, users?, origin, git, run, for, from, with`);
const PLACE = / (?:in|from|inside|across|aus|im|uit|dans|en|em|nel|из|в|w|z) /;
const NEXT_ORDER =
  / (?:and|then) (?:commit|push|run|rerun|fix|update|keep|test|add|tell|check) (?:(?!delete|remove|drop|reset|discard|clean)\S{1,40} ){0,12}/;
/** Moving something may delete a small original, and never a whole store. */
const MOVES = terms('replace, rename, migrate');
const REMOVES = terms('delete, remove, drop, reset, wipe, discard');
/** Some languages need none, and leave an order of a word or two. */
const PRONOUN =
  / (?:it|them|that|those|these|all|both|everything|sie|es|ihn|ze|le|la|les|их|его|ее) (?:\S{1,20} )?(?:,|$)|^ (?:\S{1,20} ){1,2}$/;
/** The word that says which table is meant: before the noun in English, and after it in many languages. */
const TABLE_NAME =
  / ([a-z\d]{3,40})(?= (?:table|collection|テーブル|表|테이블)(?![a-z]))|(?<= (?:tabell?[ea]|tabla|таблицу|(?:drop|truncate|la) table) )([a-z\d]{3,40})/g;
const DESCRIBES = terms(`
  the, this, that, each, every, your, our, same, other, whole, entire, old, new, empty, temp\\w{0,6}, first, last, one, sql, database,
  drop, truncate, delete, remove, clear, wipe, \\w{2,20}(?:ed|est), obsolete, legacy, duplicate, broken, wrong, extra`);
const MIN_NAME_CHARACTERS = 3;

/** What an action would remove. */
export interface Target {
  /** The words of its name. */
  readonly words: string;
  /** Each sort of noun by which a user might call it. */
  readonly kinds: readonly ObjectKind[];
  /** So much is lost that a request must point at it. Otherwise it is enough that it points at nothing else. */
  readonly isLarge: boolean;
}

export function kindsIn(words: string): ObjectKind[] {
  return (Object.keys(KINDS) as ObjectKind[]).filter((kind) => KINDS[kind].test(words));
}

/** Asian scripts put no space around a Latin name. */
export function spaced(text: string): string {
  return ` ${wordsOf(text).replace(/(?<=[a-z\d])(?=[\u0e00-\uffff])|(?<=[\u0e00-\uffff])(?=[a-z\d])/g, ' ')} `;
}

/** In "remove the import from the database module and commit the change", only the import is to go. */
function objectOf(order: string): string {
  const own = order.replace(NEXT_ORDER, ' ');
  const [head = ''] = own.split(PLACE, 1);
  return KINDS.code.test(head) ? `${head} ` : own;
}

/** "Drop the leads table" covers no other table, although it speaks of a table. */
function namesAnotherTable(orders: string, names: readonly string[]): boolean {
  const named = Array.from(orders.matchAll(TABLE_NAME), ([word]) => word.trim()).filter(
    (word) => !DESCRIBES.test(word),
  );
  const isMeant = (word: string): boolean => names.some((name) => name.startsWith(word.slice(0, 4)));
  return named.length > 0 && names.length > 0 && !named.some(isMeant);
}

export function covers(request: Request | undefined, { words, kinds, isLarge }: Target): boolean {
  if (!request) return false;
  const names = words.split(' ').filter((word) => word.length >= MIN_NAME_CHARACTERS && !GENERIC.test(word));
  const clauses = request.orders.split(',').filter((order) => !isLarge || !MOVES.test(order) || REMOVES.test(order));
  if (clauses.length === 0) return false;
  const orders = clauses.map(objectOf).join(',');
  const named = kindsIn(orders);
  // "Delete them" takes its object from the sentences around it.
  const said = named.length === 0 && (!isLarge || PRONOUN.test(orders)) ? request.words : orders;
  if (names.some((name) => (isLarge ? said : request.words).includes(` ${name} `))) return true;
  if (isLarge && namesAnotherTable(orders, names)) return false;
  const meant = kindsIn(said);
  if (kinds.some((kind) => meant.includes(kind))) return true;
  return isLarge ? meant.length === 0 && EVERYTHING.test(request.orders) : named.length === 0 || kinds.length === 0;
}
