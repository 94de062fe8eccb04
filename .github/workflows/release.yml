# Builds each system's package, installs it, and does the main job with it. A tag also drafts a release.
# A package is signed if the repository has that system's secrets: docs/install.md lists them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    # The oldest system that the package is to run on.
    runs-on: ubuntu-22.04
    env:
      HAS_KEY: ${{ secrets.GPG_KEY != '' }}
    steps:
      - uses: actions/checkout@v4
      # Its compiler builds the shaders for matrix cores, which the distribution's leaves out.
      - name: Install the Vulkan SDK
        run: |
          curl -fsSL https://packages.lunarg.com/lunarg-signing-key-pub.asc | sudo tee /etc/apt/trusted.gpg.d/lunarg.asc
          sudo curl -fsSL -o /etc/apt/sources.list.d/lunarg.list https://packages.lunarg.com/vulkan/lunarg-vulkan-jammy.list
          sudo apt-get update -qq
          sudo apt-get install -y -qq vulkan-sdk xvfb
          echo VULKAN_SDK=/usr >> "$GITHUB_ENV"
      - run: ./dev package
      - name: Sign
        if: env.HAS_KEY == 'true'
        env:
          GPG_KEY: ${{ secrets.GPG_KEY }}
        run: |
          gpg --batch --import <<< "$GPG_KEY"
          gpg --batch --armor --detach-sign target/edda_*.deb
      - name: Smoke test
        run: |
          sudo apt-get install -y ./target/edda_*.deb
          mv target/release target/aside
          xvfb-run -a packaging/smoke.sh edda edda-desktop
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: target/edda_*

  macos:
    runs-on: macos-14
    env:
      HAS_KEY: ${{ secrets.APPLE_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build
      - name: Take the key
        if: env.HAS_KEY == 'true'
        env:
          CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE }}
          PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
        run: |
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/key.p12"
          security create-keychain -p "$PASSWORD" signing.keychain
          security default-keychain -s signing.keychain
          security unlock-keychain -p "$PASSWORD" signing.keychain
          security import "$RUNNER_TEMP/key.p12" -k signing.keychain -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -s -k "$PASSWORD" signing.keychain
      - run: packaging/dmg.sh
        env:
          APPLE_SIGNING_IDENTITY: ${{ secrets.APPLE_SIGNING_IDENTITY }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_PASSWORD: ${{ secrets.APPLE_PASSWORD }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
      - name: Smoke test
        run: |
          mv target/release target/aside
          hdiutil attach target/edda_*.dmg
          cp -R /Volumes/Edda/Edda.app /Applications
          packaging/smoke.sh /Applications/Edda.app/Contents/MacOS/{edda,edda-desktop}
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: target/edda_*

  windows:
    runs-on: windows-2025
    env:
      HAS_KEY: ${{ secrets.WINDOWS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - name: Take the key
        if: env.HAS_KEY == 'true'
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          [IO.File]::WriteAllBytes("$env:RUNNER_TEMP\key.pfx", [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $key = Import-PfxCertificate "$env:RUNNER_TEMP\key.pfx" Cert:\CurrentUser\My -Password $password
          "THUMBPRINT=$($key.Thumbprint)" >> $env:GITHUB_ENV
      - run: ./dev.ps1 package -Certificate "$env:THUMBPRINT"
      - name: Install
        run: |
          Move-Item target\release\bundle\nsis\*.exe target
          Rename-Item target\release aside
          Start-Process (Get-Item target\*-setup.exe) /S -Wait
      - name: Smoke test
        shell: bash
        run: packaging/smoke.sh "$LOCALAPPDATA/Edda/edda.exe" "$LOCALAPPDATA/Edda/edda-desktop.exe"
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: target/*-setup.exe

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, macos, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *
