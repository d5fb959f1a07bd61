// What a Windows program can take, destroy or be told to do.
import type { Capability, Need } from '../rule.js';

const STARTS_PROGRAMS: Need = {
  calls: ['WinExec', 'ShellExecute', 'ShellExecuteEx', 'CreateProcess', 'Process::Start'],
};

export const WINDOWS_OBJECTIVES: readonly Capability[] = [
  {
    id: 'lsass-dumping',
    reason: 'read credentials from the memory of the logon service',
    tactic: 'credential-theft',
    attack: ['T1003.001'],
    severity: 'medium',
    needs: [
      { strings: ['lsass'] },
      { calls: ['MiniDumpWriteDump', 'ReadProcessMemory', 'NtReadVirtualMemory', 'PssCaptureSnapshot'] },
    ],
    examples: [
      { calls: ['MiniDumpWriteDump'], strings: ['lsass.exe'] },
      { calls: ['MiniDumpWriteDump'], strings: ['crash.dmp'] },
    ],
  },
  {
    id: 'account-database-copy',
    reason: 'copy the databases that hold password hashes',
    tactic: 'credential-theft',
    attack: ['T1003.002', 'T1003.003'],
    severity: 'low',
    needs: [{ strings: ['save hklm\\sam', 'save hklm\\security', '\\system32\\config\\sam', '\\ntds\\ntds.dit'] }],
    examples: [{ strings: ['reg save HKLM\\SAM copy'] }, { strings: ['HKLM\\Software'] }],
  },
  {
    id: 'credential-store-reading',
    reason: "list and decrypt the user's stored credentials",
    tactic: 'credential-theft',
    attack: ['T1555.004'],
    severity: 'low',
    needs: [
      { calls: ['CredEnumerate', 'VaultEnumerateItems'] },
      { calls: ['CryptUnprotectData', 'VaultGetItem', 'ProtectedData::Unprotect'] },
    ],
    examples: [{ calls: ['CredEnumerateW', 'CryptUnprotectData'] }, { calls: ['CredReadW', 'CredWriteW'] }],
  },
  {
    id: 'keylogging',
    reason: 'record keystrokes and the window that they are meant for',
    tactic: 'surveillance',
    attack: ['T1056.001'],
    severity: 'low',
    needs: [
      { calls: ['SetWindowsHookEx'] },
      { calls: ['GetAsyncKeyState', 'GetKeyboardState', 'GetKeyNameText'] },
      { calls: ['GetForegroundWindow'] },
    ],
    examples: [
      { calls: ['SetWindowsHookExA', 'GetAsyncKeyState', 'GetForegroundWindow'] },
      { calls: ['GetKeyState', 'GetForegroundWindow'] },
    ],
  },
  {
    id: 'screen-capture',
    reason: 'capture the screen',
    tactic: 'surveillance',
    attack: ['T1113'],
    severity: 'info',
    needs: [
      { calls: ['GetDesktopWindow', 'Graphics::CopyFromScreen'] },
      { calls: ['BitBlt', 'Graphics::CopyFromScreen'] },
      { calls: ['GetDIBits', 'GdipSaveImageToStream', 'Image::Save'] },
    ],
    examples: [{ calls: ['GetDesktopWindow', 'BitBlt', 'GetDIBits'] }, { calls: ['GetDC', 'BitBlt'] }],
  },
  {
    id: 'file-encryption',
    reason: 'walk through folders and encrypt files en masse',
    tactic: 'impact',
    attack: ['T1486', 'T1083'],
    severity: 'low',
    needs: [
      {
        calls: [
          'FindFirstFile',
          'FindFirstFileEx',
          'Directory::GetFiles',
          'Directory::EnumerateFiles',
          'DirectoryInfo::GetFiles',
        ],
      },
      { calls: ['CryptEncrypt', 'BCryptEncrypt', 'SymmetricAlgorithm::CreateEncryptor'] },
    ],
    examples: [
      { calls: ['FindFirstFileW', 'CryptEncrypt', 'MoveFileExW'] },
      { calls: ['FindFirstFileW', 'CryptGenRandom'] },
    ],
  },
  {
    id: 'snapshot-deletion',
    reason: 'delete shadow copies or backups',
    tactic: 'impact',
    attack: ['T1490'],
    severity: 'low',
    needs: [{ strings: ['delete shadows', 'shadowcopy delete', 'delete catalog', 'delete systemstatebackup'] }],
    examples: [{ strings: ['vssadmin delete shadows /oldest'] }, { strings: ['vssadmin list shadows'] }],
  },
  {
    id: 'recovery-disabling',
    reason: 'switch off the recovery of Windows',
    tactic: 'impact',
    attack: ['T1490'],
    severity: 'medium',
    needs: [{ strings: ['recoveryenabled no', 'bootstatuspolicy ignoreallfailures'] }],
    examples: [{ strings: ['recoveryenabled No'] }, { strings: ['bcdedit /enum'] }],
  },
  {
    id: 'raw-disk-access',
    reason: 'write to a disk beneath its file system',
    tactic: 'impact',
    attack: ['T1561.002'],
    severity: 'info',
    needs: [{ strings: ['\\\\.\\PhysicalDrive'] }, { calls: ['WriteFile'] }],
    examples: [{ calls: ['WriteFile'], strings: ['\\\\.\\PhysicalDrive0'] }, { calls: ['WriteFile'] }],
  },
  {
    id: 'download-and-run',
    reason: 'download a file and start a program',
    tactic: 'remote-control',
    attack: ['T1105'],
    severity: 'low',
    evidence: 'download-and-run',
    needs: [
      {
        calls: [
          'URLDownloadToFile',
          'URLDownloadToCacheFile',
          'InternetOpenUrl',
          'WebClient::DownloadFile',
          'WebClient::DownloadData',
        ],
      },
      STARTS_PROGRAMS,
    ],
    examples: [{ calls: ['URLDownloadToFileA', 'WinExec'] }, { calls: ['URLDownloadToFileA'] }],
  },
  {
    id: 'hidden-powershell',
    reason: 'run PowerShell with a hidden window or an encoded command',
    tactic: 'remote-control',
    attack: ['T1059.001', 'T1564.003'],
    severity: 'low',
    needs: [
      { strings: ['powershell'] },
      { strings: [' -w hidden', ' -windowstyle hidden', ' -enc ', ' -encodedcommand '] },
      STARTS_PROGRAMS,
    ],
    examples: [
      { calls: ['CreateProcessW'], strings: ['powershell -w hidden'] },
      { calls: ['CreateProcessW'], strings: ['powershell.exe'] },
    ],
  },
  {
    id: 'network-shell',
    reason: 'join a command shell to a network connection',
    tactic: 'remote-control',
    attack: ['T1059.003', 'T1095'],
    severity: 'info',
    evidence: 'reverse-shell',
    needs: [
      { calls: ['WSASocket'] },
      { calls: ['connect', 'WSAConnect', 'accept'] },
      { calls: ['CreateProcess'] },
      { strings: ['cmd.exe'] },
    ],
    examples: [
      { calls: ['WSASocketA', 'connect', 'CreateProcessA'], strings: ['cmd.exe'] },
      { calls: ['WSASocketA', 'connect'] },
    ],
  },
];
