// A standalone xlwings workbook carries the library that starts Python for its buttons.

const LIBRARY = [/^Public Function RunPython\(/m, /\bLib "xlwings(?:32|64)/];
/** The library's own ways to start a program, and to ask macOS about a file. */
const LIBRARY_STATEMENT =
  /\.Run\("cmd\.exe \/C " & DriveCommand & |\bXLPy\.Exec "" & PythonCommand\b|^[ \t]{0,64}Application\.Run (?:action\(|myCallback,)|\bMacScript ?\((?:ScriptTo(?:CheckFileFolder|KillFile)\)|"(?:return POSIX path of|set mac_path to POSIX file) )/gm;
const EVENT = /\bSub[ \t]{1,16}(?:Work(?:book|sheet)_|\w{1,64}_(?:(?:Got|Lost)Focus|Mouse\w{2,5}|Resize|Change)\b)/i;
/** A button imports the workbook's own module and calls it. */
const OTHER_COMMAND =
  /\b(?:RunPython|CallUDF)\b.{0,1000}\b(?:os|subprocess|exec|eval|socket|urllib|requests|base64|ctypes|shutil|__import__)\b|\b(?:RunFrozenPython|ExecuteWindows|ExecuteMac)[ (]{1,4}(?:(?:True|False), )?"|\bdo shell script "(?!"rm "")/i;

/** The macros without those statements, if they hold the library and use it only for buttons and functions. */
export function withoutXlwings(code: string): string | undefined {
  if (!LIBRARY.every((mark) => mark.test(code)) || EVENT.test(code) || OTHER_COMMAND.test(code)) return undefined;
  return code.replace(LIBRARY_STATEMENT, '');
}
