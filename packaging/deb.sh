#!/usr/bin/env bash
# Packs what ./dev build made into target/edda_VERSION_ARCH.deb.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=$(target/release/edda --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
root=target/package/debian/edda
share=$root/usr/share
rm -rf target/package

install -Ds -t $root/usr/bin target/release/edda target/release/edda-desktop
# The programs look for llama.cpp's libraries here, and pick the best for the processor when they start.
install -Ds -m 644 -t $root/usr/lib/edda target/release/lib/edda/*
install -D -m 644 -t $share/applications packaging/edda.desktop
install -D -m 644 -t $share/mime/packages packaging/edda.xml
install -D -m 644 src-tauri/icons/icon.png $share/pixmaps/edda.png
install -D -m 644 -t $share/doc/edda LICENSE CHANGELOG.md docs/*.md
install -D -m 644 -t $share/doc/edda/experiments experiments/*
for place in bash:bash-completion/completions/edda zsh:zsh/vendor-completions/_edda fish:fish/vendor_completions.d/edda.fish; do
  target/release/edda completions "${place%%:*}" | install -D -m 644 /dev/stdin "$share/${place#*:}"
done

mkdir $root/DEBIAN
echo 'Source: edda' > target/package/debian/control
# Without Vulkan's loader its plug-in is passed over, so the package only recommends it.
depends=$(cd target/package && dpkg-shlibdeps -O --warnings=0 -xlibvulkan1 -ldebian/edda/usr/lib/edda debian/edda/usr/{bin,lib/edda}/* | cut -d = -f 2-)
cat > $root/DEBIAN/control <<END
Package: edda
Version: $version
Architecture: $architecture
Maintainer: The Edda project
Section: science
Priority: optional
Installed-Size: $(du -ks $root/usr | cut -f 1)
Depends: $depends, ca-certificates
Recommends: libvulkan1
Description: Finds where each text stands on any target, offline
 A desktop app and a command line for stance analysis, with corrected shares
 and reports. No text leaves the computer.
END
dpkg-deb --root-owner-group -z 1 --build $root "target/edda_${version}_$architecture.deb"
