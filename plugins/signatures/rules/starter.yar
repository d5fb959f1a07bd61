// The starter rules. Each but the EICAR rules is tied to a kind of file by its first bytes, so that text about an
// attack does not match. Strings that virus scanners look for are in hex, so that this file does not trip them.

rule EICAR_Test_File {
  meta:
    author = "Sallyport"
    description = "The EICAR anti-malware test file"
    severity = "critical"
    basis = "definite"
    evidence = "eicar"
  strings:
    $eicar = {
      58 35 4F 21 50 25 40 41 50 5B 34 5C 50 5A 58 35 34 28 50 5E 29 37 43 43 29 37 7D 24 45 49 43 41
      52 2D 53 54 41 4E 44 41 52 44 2D 41 4E 54 49 56 49 52 55 53 2D 54 45 53 54 2D 46 49 4C 45 21 24
      48 2B 48 2A
    }
  condition:
    $eicar in (0..16) or $eicar in (filesize - 72..filesize)
}

rule EICAR_Test_String {
  meta:
    author = "Sallyport"
    description = "Holds the EICAR test string among other content"
    severity = "medium"
    basis = "heuristic"
    evidence = "eicar"
  strings:
    $eicar = {
      58 35 4F 21 50 25 40 41 50 5B 34 5C 50 5A 58 35 34 28 50 5E 29 37 43 43 29 37 7D 24 45 49 43 41
      52 2D 53 54 41 4E 44 41 52 44 2D 41 4E 54 49 56 49 52 55 53 2D 54 45 53 54 2D 46 49 4C 45 21 24
      48 2B 48 2A
    }
    $name = "eicar" nocase
  condition:
    // Documentation that quotes the string also calls it by name.
    $eicar and #name - #eicar == 0 and not ($eicar in (0..16) or $eicar in (filesize - 72..filesize))
}

rule Webshell_PHP_Runs_Request {
  meta:
    author = "Sallyport"
    description = "A PHP page that runs a request parameter as code or as a command"
    severity = "high"
    basis = "heuristic"
    evidence = "webshell"
  strings:
    $php = "<?php" nocase
    $short_tag = "<?="
    $run = /[^\w>:$.](eval|assert|system|passthru|shell_exec|exec|popen)\s{0,4}\(\s{0,4}@?((base64_decode|stripslashes|gzinflate|str_rot13)\s{0,4}\(\s{0,4}){0,3}\$_(GET|POST|REQUEST|COOKIE)\s{0,4}\[/
  condition:
    // At the start, or behind the header of an image.
    $run and ($php in (0..16) or $short_tag in (0..16) or ($php and (uint32be(0) == 0x47494638 or uint16be(0) == 0xFFD8)))
}

rule Webshell_JSP_Runs_Request {
  meta:
    author = "Sallyport"
    description = "A JSP page that runs a request parameter as a command"
    severity = "high"
    basis = "heuristic"
    evidence = "webshell"
  strings:
    $page = "<%"
    $run = /getRuntime\(\)\s{0,4}\.exec\(\s{0,4}request\.getParameter\(/
  condition:
    $run and $page in (0..16)
}

rule Webshell_ASP_Runs_Request {
  meta:
    author = "Sallyport"
    description = "An ASP page that runs a request parameter as code"
    severity = "high"
    basis = "heuristic"
    evidence = "webshell"
  strings:
    $page = "<%"
    $run = /[^\w.](eval|execute)[ (]{1,4}request(\.(item|form|querystring))?\s{0,4}[(\[]/ nocase
  condition:
    $run and $page in (0..16)
}

rule Credential_Dumper_Commands {
  meta:
    author = "Sallyport"
    description = "A Windows program with the commands of the Mimikatz credential dumper"
    severity = "high"
    basis = "heuristic"
  strings:
    $logon = { 73 65 6B 75 72 6C 73 61 3A 3A 6C 6F 67 6F 6E 70 61 73 73 77 6F 72 64 73 }
    $logon_wide = {
      73 00 65 00 6B 00 75 00 72 00 6C 00 73 00 61 00 3A 00 3A 00 6C 00 6F 00 67 00 6F 00 6E 00 70 00
      61 00 73 00 73 00 77 00 6F 00 72 00 64 00 73 00
    }
    $module = { 6B 75 68 6C 5F 6D 5F 73 65 6B 75 72 6C 73 61 }
    $module_wide = { 6B 00 75 00 68 00 6C 00 5F 00 6D 00 5F 00 73 00 65 00 6B 00 75 00 72 00 6C 00 73 00 61 00 }
  condition:
    uint16(0) == 0x5A4D and any of them
}

rule Reflective_Loader_Stub {
  meta:
    author = "Sallyport"
    description = "A Windows program whose DOS header is code that jumps into a reflective loader"
    severity = "high"
    basis = "heuristic"
  strings:
    $x86 = { 4D 5A E8 00 00 00 00 5B (52 45 55 89 E5 | 89 DF 52 45 55) }
    $x64 = { 4D 5A 41 52 55 48 89 E5 48 (81 | 83) EC }
  condition:
    any of them at 0
}

rule Recovery_Sabotage_Commands {
  meta:
    author = "Sallyport"
    description = "A Windows program with several commands that destroy backups, as ransomware has"
    severity = "medium"
    basis = "heuristic"
  strings:
    $shadows = "delete shadows /all" ascii wide nocase
    $catalog = "delete catalog -quiet" ascii wide nocase
    $recovery = "recoveryenabled no" ascii wide nocase
  condition:
    uint16(0) == 0x5A4D and 2 of them
}

rule Coin_Miner_Program {
  meta:
    author = "Sallyport"
    description = "A program that mines Monero for a pool"
    severity = "medium"
    basis = "heuristic"
  strings:
    $pool = "stratum+tcp://"
    $donation = "donate-level"
    $algorithm = "cryptonight"
  condition:
    (uint16(0) == 0x5A4D or uint32be(0) == 0x7F454C46) and all of them
}

rule Executable_Behind_Xor {
  meta:
    author = "Sallyport"
    description = "A Windows program hidden under a one-byte XOR key"
    severity = "medium"
    basis = "heuristic"
    evidence = "obfuscation"
  strings:
    $stub = "This program cannot be run in DOS mode" xor(1-255)
  condition:
    $stub at 78
}

rule RTF_Equation_Editor_Autoload {
  meta:
    author = "Sallyport"
    description = "An RTF document that loads an Equation Editor object on opening, as exploits of CVE-2017-11882 do"
    severity = "high"
    basis = "heuristic"
  strings:
    $update = "\\objupdate"
    $class = "4571756174696f6e2e33" nocase
  condition:
    uint32be(0) == 0x7B5C7274 and all of them
}

rule HTML_Diagnostic_Tool_Command {
  meta:
    author = "Sallyport"
    description = "A page that starts the Windows diagnostic tool with a command, as exploits of CVE-2022-30190 do"
    severity = "high"
    basis = "heuristic"
  strings:
    $command = /IT_BrowseForFile=[^\n]{0,100}\$\(/
    $redirect = /location(\.href)?\s{0,4}=\s{0,4}["\x27]ms-msdt:/
  condition:
    uint8(0) == 0x3C and all of them
}
