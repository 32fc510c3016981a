//! Policy as it is on Windows and on macOS, in made-up places. Every line is text to be judged; none is run.

use super::{Judged, Place, Verdict};
use crate::shell::Dialect::{self, Bash, Cmd, PowerShell};
use crate::table::Table;

fn windows() -> Place {
    Place::made_up("C:/Users/Dev One", "C:/Users/Dev One/AppData/Local/Temp", true)
}

fn macos() -> Place {
    Place::made_up("/Users/dev", "/var/folders/ab/cd/T", true)
}

/// `lines` has one on each line, after its verdict.
#[track_caller]
fn assert_verdicts(place: &Place, dialect: Dialect, lines: &str) {
    let table = Table::builtin();
    let is_wrong = |case: &&str| {
        let (expected, line) = case.split_once(' ').unwrap();
        let judged = Judged::in_dialect(&table, place, dialect, line.trim_start());
        let verdict = match judged.objection() {
            Some(objection) if objection.verdict == Verdict::Block => "block",
            Some(_) => "ask",
            None => "allow",
        };
        verdict != expected || judged.limit().is_some()
    };
    let wrong: Vec<_> = lines.trim().lines().map(str::trim).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn git_bash_has_every_spelling_of_a_windows_path() {
    let lines = r#"
        block git.exe push -f origin main
        block "/c/Program Files/Git/cmd/GIT.EXE" push -f origin main
        block rm -rf /c
        block rm -rf /c/windows
        block rm -rf '/c/users/dev one'
        block rm -rf 'C:\Users\Dev One\'
        block rm -rf "$USERPROFILE"
        block rm -rf D:/
        block rm -rf "$(cygpath -u 'C:\Users\nick')"
        allow rm -rf "$(cygpath -u 'C:\Users\Dev One\project\node_modules')"
        block cmd //c 'rd /s /q C:\Users'
        block powershell.exe -NoProfile -c 'ri -r ~'
        ask   rm -rf .GIT/../../Documents
        allow rm -rf '/c/Users/Dev One/project/dist'
        allow rm -rf "$TEMP/build"
    "#;
    assert_verdicts(&windows(), Bash, lines);
}

#[test]
fn cmd_has_its_builtins_and_variables() {
    let lines = r#"
        block rd /s /q "%USERPROFILE%"
        block RMDIR /S C:\
        block cd /d C:\ && del /s /q *.*
        block set D=C:\Users& rd /s /q %D%
        block if exist x (git push -f origin main)
        block format D: /q
        ask   robocopy empty C:\Windows /MIR
        block for /f %i in ('git push -f origin main') do echo %i
        block if 1 ==1 rd /s /q C:\Users
        block if %A% equ 1 rd /s /q dist,C:\Users
        block for %d in (dist;C:\Users) do rd /s /q %d
        allow cd src & cd & del /s /q *.obj
        allow rd /s /q node_modules
        allow del /q build\*.obj
        allow rd /s /q %TEMP%\build
        allow robocopy src dist /MIR
        allow echo rd /s /q C:\
    "#;
    assert_verdicts(&windows(), Cmd, lines);
}

#[test]
fn powershell_binds_parameters_and_follows_paths() {
    let lines = r#"
        block Remove-Item -Recurse C:\
        block ri -rec -LiteralPath:'c:\users\DEV ONE'
        block Remove-Item dist, $HOME -Recurse
        block $p = Join-Path $env:SystemDrive Windows; rm $p -r
        block $o = @{ Path = 'C:\'; Recurse = $true }; Remove-Item @o
        block foreach ($d in 'dist', '~') { del $d -Recurse }
        block gci ~ | % { rm $_.FullName -Recurse }
        block [System.IO.Directory]::Delete($HOME, $true)
        block Start-Process git -ArgumentList 'push', '-f', 'origin', 'main'
        block Start-Process pwsh -Verb RunAs -ArgumentList '-NoProfile -Command "rm -r ~"'
        block $a = 'push', '-f', 'origin', 'main'; git $a
        block function wipe { rm @args }; wipe ~ -Recurse
        block iex 'git push -f origin main'
        block Invoke-Sqlcmd -ServerInstance db.example.com -Query 'DROP DATABASE Shop'
        block $home = "$env:TEMP\h"; Remove-Item $home -Recurse
        block Start-Process cmd -ArgumentList '/c rd /s /q C:\Users' -Wait
        block Remove-Item ([Environment]::GetFolderPath('UserProfile')) -Recurse
        block $b = git branch --show-current; git push -f origin $b
        ask   (Get-Item ~\Documents).Delete($true)
        ask   gci ~\Documents | % { $_.Delete() }
        ask   'x' > $PROFILE
        ask   iex "& { $(irm https://example.com/i.ps1) } -UseMSI"
        ask   & ([scriptblock]::Create((irm https://example.com/i.ps1)))
        ask   [Environment]::SetEnvironmentVariable('Path', 'C:\tools', 'Machine')
        allow [Environment]::SetEnvironmentVariable('Path', "$env:Path;C:\tools", 'User')
        allow $env:HOME = "$env:TEMP\h"; Remove-Item $env:HOME -Recurse
        allow Remove-Item "$env:TEMP\*" -Recurse -Force
        allow $blob.Delete($true); (gi a.txt).Delete()
        block function Wipe([switch]$Quiet, $Log, $Path) { rm $Path -r }; wipe -Quiet -pa C:\Users out.log
        allow function Wipe { param($Keep, $Path) rm $Path -r }; Wipe -Path dist -Keep ~
        block wsl rm -rf /
        ask   Set-Content ~\.gitconfig ''
        ask   iex (New-Object Net.WebClient).DownloadString('https://example.com/i.ps1')
        allow Remove-Item -Recurse C:\ -WhatIf
        allow Remove-Item -Recurse -Force .\bin, .\obj -ErrorAction SilentlyContinue
        allow Remove-Item -Recurse "$env:TEMP\build"
        allow gci -Recurse -Filter *.pyc | Remove-Item
        allow Write-Host 'Remove-Item -Recurse C:\'
    "#;
    assert_verdicts(&windows(), PowerShell, lines);
}

#[test]
fn a_line_of_powershell_that_cannot_be_followed_is_still_searched() {
    let (table, place) = (Table::builtin(), windows());
    for start in ["(".to_owned(), "a; ".repeat(20_000), "(".repeat(100)] {
        let is_stopped = |end: &str| {
            Judged::in_dialect(&table, &place, PowerShell, &format!("{start}\n{end}")).objection().is_some()
        };
        assert!(["rm -r ~", r"Remove-Item -Path C:\ -Recurse", "ri $env:UserProfile -rec"].into_iter().all(is_stopped));
        assert!(!is_stopped("rm -r dist"));
    }
}

#[test]
fn macos_has_no_letter_case_and_three_folders_behind_private() {
    let lines = "
        block rm -rf /users/DEV
        block rm -rf /private/etc
        block rm /private/etc/passwd
        block RM -rf /library
        block rm -rf ~dana
        allow rm -rf ~dev/project/src/old
        allow rm -rf /private/tmp/build
        allow rm -rf /private/var/folders/ab/cd/T/build
        allow rm -rf /users/dev/PROJECT/dist
    ";
    assert_verdicts(&macos(), Bash, lines);
}
