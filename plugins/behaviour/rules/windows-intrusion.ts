// How a Windows program gets into other processes, stays on the machine and hides.
import type { Capability, Need } from '../rule.js';

const WRITES_TO_PROCESS: Need = { calls: ['WriteProcessMemory', 'NtWriteVirtualMemory'] };
const WRITES_REGISTRY: Need = {
  calls: [
    'RegSetValueEx',
    'RegSetValue',
    'RegSetKeyValue',
    'SHSetValue',
    'NtSetValueKey',
    'RegistryKey::SetValue',
    'Registry::SetValue',
  ],
  strings: ['reg add ', 'reg.exe add '],
};

export const WINDOWS_INTRUSION: readonly Capability[] = [
  {
    id: 'remote-thread-injection',
    reason: 'inject code into another process and start a thread there',
    tactic: 'injection',
    attack: ['T1055.001', 'T1055.002'],
    severity: 'low',
    needs: [
      WRITES_TO_PROCESS,
      { calls: ['CreateRemoteThread', 'CreateRemoteThreadEx', 'NtCreateThreadEx', 'RtlCreateUserThread'] },
    ],
    examples: [
      { calls: ['VirtualAllocEx', 'WriteProcessMemory', 'CreateRemoteThread'] },
      { calls: ['ReadProcessMemory', 'CreateThread'] },
    ],
  },
  {
    id: 'process-hollowing',
    reason: 'replace the code of a process that it starts, by injection',
    tactic: 'injection',
    attack: ['T1055.012'],
    severity: 'medium',
    needs: [
      WRITES_TO_PROCESS,
      { calls: ['NtUnmapViewOfSection'] },
      { calls: ['SetThreadContext', 'Wow64SetThreadContext', 'NtSetContextThread'] },
    ],
    examples: [
      { calls: ['ZwUnmapViewOfSection', 'WriteProcessMemory', 'SetThreadContext'] },
      { calls: ['WriteProcessMemory', 'SetThreadContext'] },
    ],
  },
  {
    id: 'thread-hijacking',
    reason: 'inject code into another process and turn one of its threads to it',
    tactic: 'injection',
    attack: ['T1055.003', 'T1055.004'],
    severity: 'low',
    needs: [
      { calls: ['VirtualAllocEx', 'NtAllocateVirtualMemory'] },
      WRITES_TO_PROCESS,
      { calls: ['SetThreadContext', 'QueueUserAPC', 'NtQueueApcThread'] },
    ],
    examples: [
      { calls: ['VirtualAllocEx', 'WriteProcessMemory', 'QueueUserAPC'] },
      { calls: ['VirtualAlloc', 'QueueUserAPC'] },
    ],
  },
  {
    id: 'run-key',
    reason: 'persist by starting at every logon',
    tactic: 'persistence',
    attack: ['T1547.001'],
    severity: 'low',
    needs: [
      WRITES_REGISTRY,
      { strings: ['CurrentVersion\\Run', 'Policies\\Explorer\\Run', 'Start Menu\\Programs\\Startup'] },
    ],
    examples: [
      { calls: ['RegSetValueExW'], strings: ['Software\\Microsoft\\Windows\\CurrentVersion\\Run'] },
      { calls: ['RegSetValueExW'], strings: ['Software\\Microsoft\\Windows\\CurrentVersion\\Uninstall'] },
    ],
  },
  {
    id: 'launch-hijacking',
    reason: 'persist by attaching itself to the logon or to the start of other programs',
    tactic: 'persistence',
    attack: ['T1547.004', 'T1546.010', 'T1546.012'],
    severity: 'low',
    needs: [WRITES_REGISTRY, { strings: ['CurrentVersion\\Winlogon', 'AppInit_DLLs', 'Image File Execution Options'] }],
    examples: [
      { calls: ['RegSetValueExA'], strings: ['AppInit_DLLs'] },
      { calls: ['RegQueryValueExA'], strings: ['AppInit_DLLs'] },
    ],
  },
  {
    id: 'service-creation',
    reason: 'persist by installing a service',
    tactic: 'persistence',
    attack: ['T1543.003'],
    severity: 'low',
    needs: [{ calls: ['OpenSCManager'] }, { calls: ['CreateService'] }],
    examples: [{ calls: ['OpenSCManagerW', 'CreateServiceW'] }, { calls: ['OpenSCManagerW', 'QueryServiceStatus'] }],
  },
  {
    id: 'scheduled-task',
    reason: 'persist through a scheduled task or a WMI subscription',
    tactic: 'persistence',
    attack: ['T1053.005', 'T1546.003'],
    severity: 'low',
    needs: [
      {
        strings: [
          'schtasks /create',
          'schtasks.exe /create',
          '/create /sc ',
          '/create /tn ',
          'Register-ScheduledTask',
          '__FilterToConsumerBinding',
        ],
      },
    ],
    examples: [{ strings: ['schtasks /Create /SC ONLOGON'] }, { strings: ['schtasks /query'] }],
  },
  {
    id: 'debugger-detection',
    reason: 'notice a debugger in several ways, which hinders analysis',
    tactic: 'anti-analysis',
    attack: ['T1622'],
    severity: 'low',
    needs: [
      { calls: ['CheckRemoteDebuggerPresent'], strings: ['ollydbg', 'x64dbg', 'x32dbg'] },
      {
        calls: ['IsDebuggerPresent', 'NtQueryInformationProcess', 'NtSetInformationThread', 'Debugger::get_IsAttached'],
      },
    ],
    // Microsoft's C runtime imports the first of these into nearly every program.
    examples: [
      { calls: ['IsDebuggerPresent', 'CheckRemoteDebuggerPresent'] },
      { calls: ['IsDebuggerPresent', 'OutputDebugStringW'] },
    ],
  },
  {
    id: 'analysis-tool-detection',
    reason: 'look for analysis tools by name',
    tactic: 'anti-analysis',
    attack: ['T1518.001', 'T1497.001'],
    severity: 'medium',
    needs: [
      {
        strings: [
          'ollydbg',
          'x64dbg',
          'idaq.exe',
          'ida64.exe',
          'procmon',
          'wireshark',
          'processhacker',
          'dnspy',
          'fiddler.exe',
          'regshot',
        ],
        atLeast: 3,
      },
    ],
    examples: [
      { strings: ['ollydbg.exe', 'procmon.exe', 'wireshark.exe'] },
      { strings: ['Open the capture in Wireshark'] },
    ],
  },
  {
    id: 'sandbox-detection',
    reason: 'notice that it runs in a sandbox or a virtual machine, which hinders analysis',
    tactic: 'anti-analysis',
    attack: ['T1497.001'],
    severity: 'low',
    needs: [
      {
        strings: [
          'SbieDll',
          'VBoxService',
          'VBoxTray',
          'VBoxGuest',
          'VBoxMouse',
          'vmtoolsd',
          'vmmouse.sys',
          'VMware Tools',
          'cuckoomon',
          'qemu-ga',
        ],
        atLeast: 2,
      },
    ],
    examples: [{ strings: ['SbieDll.dll', 'VBoxService.exe'] }, { strings: ['VMware Tools'] }],
  },
  {
    id: 'defence-tampering',
    reason: 'switch off the virus scanner or the firewall',
    tactic: 'defence-evasion',
    attack: ['T1562.001', 'T1562.004'],
    severity: 'medium',
    needs: [
      {
        strings: [
          'DisableRealtimeMonitoring',
          'DisableAntiSpyware',
          'Add-MpPreference -Exclusion',
          'stop WinDefend',
          'set allprofiles state off',
        ],
      },
    ],
    examples: [{ strings: ['DisableAntiSpyware'] }, { strings: ['Get-MpComputerStatus'] }],
  },
  {
    id: 'monitoring-bypass',
    reason: 'patch the interface through which scripts are scanned',
    tactic: 'defence-evasion',
    attack: ['T1562.001'],
    severity: 'low',
    needs: [
      { strings: ['AmsiScanBuffer'] },
      { calls: ['VirtualProtect', 'NtProtectVirtualMemory'] },
      { calls: ['GetProcAddress'] },
    ],
    examples: [
      { calls: ['VirtualProtect', 'GetProcAddress'], strings: ['AmsiScanBuffer'] },
      { calls: ['AmsiScanBuffer'] },
    ],
  },
  {
    id: 'log-clearing',
    reason: 'clear the event logs',
    tactic: 'defence-evasion',
    attack: ['T1070.001'],
    severity: 'low',
    needs: [{ calls: ['ClearEventLog', 'EvtClearLog'], strings: ['wevtutil cl ', 'wevtutil.exe cl '] }],
    examples: [{ strings: ['wevtutil cl Security'] }, { calls: ['ReportEventW'] }],
  },
  {
    id: 'elevation-bypass',
    reason: 'raise its rights without the consent prompt',
    tactic: 'defence-evasion',
    attack: ['T1548.002'],
    severity: 'medium',
    needs: [WRITES_REGISTRY, { strings: ['ms-settings\\shell\\open\\command', 'mscfile\\shell\\open\\command'] }],
    examples: [
      { calls: ['RegSetValueExW'], strings: ['Software\\Classes\\ms-settings\\shell\\open\\command'] },
      { calls: ['RegSetValueExW'], strings: ['txtfile\\shell\\open\\command'] },
    ],
  },
  {
    id: 'in-memory-assembly',
    reason: 'decrypt a .NET assembly and run it from memory',
    tactic: 'defence-evasion',
    attack: ['T1620', 'T1140'],
    severity: 'low',
    evidence: 'decode-and-evaluate',
    needs: [
      { calls: ['Assembly::Load', 'AppDomain::Load'] },
      { calls: ['Assembly::get_EntryPoint'] },
      { calls: ['Convert::FromBase64String', 'SymmetricAlgorithm::CreateDecryptor'] },
    ],
    examples: [
      { calls: ['Assembly::Load', 'Assembly::get_EntryPoint', 'Convert::FromBase64String'] },
      { calls: ['Assembly::Load', 'Convert::FromBase64String'] },
    ],
  },
];
