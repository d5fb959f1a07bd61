const PROGRAM_EXTENSION =
  /\.(?:exe|dll|com|scr|pif|cpl|msi|msp|xll|jar|bat|cmd|ps1|vbs|vbe|js|jse|wsf|wsh|hta|sct|lnk|scf|chm|reg|msc|iso|vhdx?|command|settingcontent-ms)[. ]{0,16}$/i;

/** Whether a desktop runs or mounts a file of this name when it is opened. */
export function isProgramName(name: string): boolean {
  return PROGRAM_EXTENSION.test(name);
}
