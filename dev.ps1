<#
.SYNOPSIS
Sets up, builds, runs, tests and packs Edda on Windows. Each command installs whatever it needs, through winget.
.EXAMPLE
powershell -ExecutionPolicy Bypass -File dev.ps1 run
#>
param(
    [Parameter(Mandatory)][ValidateSet('run', 'build', 'test', 'package')][string]$Command,
    # What `run` opens.
    [string]$File = '--sample',
    # The thumbprint of a certificate in your store, with which `package` signs.
    [string]$Certificate
)
Set-StrictMode -Version Latest
$ErrorActionPreference = 'Stop'
Set-Location $PSScriptRoot
$Build = '--release', '--workspace', '--locked', '--features', 'vulkan'
$VsWhere = "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe"

function Invoke-Program {
    $program, $rest = $args
    & $program $rest
    if ($LASTEXITCODE -ne 0) { throw "$program failed." }
}

function Test-Program([string]$Name) { [bool](Get-Command $Name -ErrorAction SilentlyContinue) }

function Find-VisualStudio {
    if (Test-Path $VsWhere) {
        & $VsWhere -latest -products * -requires Microsoft.VisualStudio.Component.VC.Tools.x86.x64 -property installationPath
    }
}

function Install-Package([string]$Id, [string[]]$More = @()) {
    Invoke-Program winget install --exact --id $Id --accept-package-agreements --accept-source-agreements @More
    $env:Path += ';' + (('Machine', 'User' | ForEach-Object { [Environment]::GetEnvironmentVariable('Path', $_) }) -join ';')
}

function Install-Tools {
    if (-not (Find-VisualStudio)) {
        Install-Package Microsoft.VisualStudio.2022.BuildTools '--override', '--wait --passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended'
    }
    # Perl builds the OpenSSL under SQLCipher. Git's own is too small for that.
    if (-not (Test-Path C:\Strawberry)) { Install-Package StrawberryPerl.StrawberryPerl }
    $env:OPENSSL_SRC_PERL = 'C:\Strawberry\perl\bin\perl.exe'
    if (-not (Test-Path "$env:ProgramFiles\LLVM\bin\libclang.dll")) { Install-Package LLVM.LLVM }
    $env:LIBCLANG_PATH = "$env:ProgramFiles\LLVM\bin"
    if (-not (Test-Program cmake)) { Install-Package Kitware.CMake }
    if (-not (Test-Program npm.cmd)) { Install-Package OpenJS.NodeJS.LTS }
    if (-not (Test-Program cargo)) { Install-Package Rustlang.Rustup }
    if (-not $env:VULKAN_SDK) {
        Install-Package KhronosGroup.VulkanSDK
        $env:VULKAN_SDK = [Environment]::GetEnvironmentVariable('VULKAN_SDK', 'Machine')
    }
    Invoke-Program npm.cmd --prefix ui ci --no-audit --no-fund
}

Install-Tools
Invoke-Program npm.cmd --prefix ui run build
Invoke-Program cargo build @Build

switch ($Command) {
    'run' {
        Invoke-Program target\release\edda.exe models get deberta-v3-base smollm2-1.7b minilm
        & target\release\edda-desktop.exe $File
    }
    # The journeys use Unix's tools, so only the crates' own tests run here.
    'test' { Invoke-Program cargo test @Build --lib }
    'package' {
        Remove-Item target\package -Recurse -ErrorAction SilentlyContinue
        New-Item target\package -ItemType Directory | Out-Null
        # Installing the C++ runtime would take an administrator, so its libraries go beside the programs.
        $runtime = Get-Item "$(Find-VisualStudio)\VC\Redist\MSVC\*\x64\Microsoft.VC*.CRT" | Select-Object -Last 1
        Copy-Item target\release\edda.exe, target\release\ggml*.dll, target\release\llama.dll, "$runtime\*.dll" target\package
        $thumbprint = if ($Certificate) { $Certificate } else { $null }
        @{ bundle = @{ windows = @{ certificateThumbprint = $thumbprint } } } | ConvertTo-Json -Depth 3 | Set-Content target\signing.json
        Invoke-Program npx.cmd --yes '@tauri-apps/cli@2.13' bundle --config packaging\windows.json --config target\signing.json
    }
}
