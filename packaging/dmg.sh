#!/usr/bin/env bash
# Packs what ./dev build made into target/edda_VERSION_ARCH.dmg. The command line is inside the app.
# With APPLE_SIGNING_IDENTITY it is signed, and with APPLE_ID, APPLE_PASSWORD and APPLE_TEAM_ID also notarised.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(target/release/edda --version | cut -d ' ' -f 2)
image=target/edda_${version}_$(uname -m).dmg
app=target/package/Edda.app
rm -rf target/package "$image"
mkdir -p $app/Contents/{MacOS,Frameworks,Resources}

cp target/release/edda target/release/edda-desktop $app/Contents/MacOS
cp target/release/lib/edda/* $app/Contents/Frameworks
cp LICENSE docs/third-party.md $app/Contents/Resources
sips -s format icns src-tauri/icons/icon.png --out $app/Contents/Resources/edda.icns >/dev/null
sed "s/VERSION/$version/" packaging/Info.plist > $app/Contents/Info.plist

# Apple's processors run nothing unsigned, so without an identity the signature is an anonymous one.
signing=(--force --sign -)
[ -z "${APPLE_SIGNING_IDENTITY:-}" ] || signing=(--force --timestamp --options runtime --sign "$APPLE_SIGNING_IDENTITY")
codesign "${signing[@]}" $app/Contents/Frameworks/* $app/Contents/MacOS/edda $app

ln -s /Applications target/package/Applications
hdiutil create -quiet -volname Edda -srcfolder target/package "$image"
if [ -n "${APPLE_SIGNING_IDENTITY:-}" ] && [ -n "${APPLE_ID:-}" ]; then
  codesign --sign "$APPLE_SIGNING_IDENTITY" "$image"
  xcrun notarytool submit "$image" --wait --apple-id "$APPLE_ID" --password "$APPLE_PASSWORD" --team-id "$APPLE_TEAM_ID"
  xcrun stapler staple "$image"
fi
