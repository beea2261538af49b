#!/usr/bin/env bash
# Builds a release for this machine's architecture: an archive, a Debian package and their checksums.
#
#   cmd/package/build.sh [DIR]    (default: dist)
#
# It needs Linux, git, Go, a C compiler and dpkg-dev. BUILD_FLAGS replaces the flags of `go build`.
set -euo pipefail
umask 022

out=$(realpath --canonicalize-missing "${1:-dist}")
here=$(realpath "$(dirname "$0")")
cd "$here/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The files are dated by the commit.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
maintainer=${MAINTAINER:-$(git log -1 --format='%an <%ae>')}

"$here/licenses.sh" ./cmd/freshet >"$work/THIRD_PARTY_LICENSES.txt"
# shellcheck disable=SC2086 # there may be several flags, or none
go build ${BUILD_FLAGS--trimpath} -o "$work/freshet" ./cmd/freshet
strip --remove-section=.comment "$work/freshet"
version=$("$work/freshet" version | cut -d ' ' -f 2)
grep -q "^## $version\b" CHANGELOG.md || { echo "CHANGELOG.md has no section for $version." >&2 && exit 1; }
for shell in bash zsh fish; do "$work/freshet" completion $shell >"$work/freshet.$shell"; done

build_archive() {
  local root=$work/$1
  install -D -t "$root" "$work/freshet"
  install -D -m 644 -t "$root/completions" "$work"/freshet.{bash,zsh,fish}
  install -D -m 644 -t "$root/systemd" "$here"/freshet.{service,env}
  install -m 644 -t "$root" README.md CHANGELOG.md LICENSE api/rest/openapi.yaml "$work/THIRD_PARTY_LICENSES.txt"
  install -D -m 644 -t "$root/examples/monitoring" examples/monitoring/{alerts.yml,dashboard.json}
  cp -R --no-preserve=mode docs "$root"
  tar --create --gzip --file "$out/$1.tar.gz" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -C "$work" "$1"
}

build_deb() {
  local root=$work/debian/freshet
  local doc=$root/usr/share/doc/freshet
  install -D -t "$root/usr/bin" "$work/freshet"
  install -D -m 644 -t "$root/usr/lib/systemd/system" "$here/freshet.service"
  install -D -m 600 -t "$root/etc/freshet" "$here/freshet.env"
  install -D -m 644 "$work/freshet.bash" "$root/usr/share/bash-completion/completions/freshet"
  install -D -m 644 "$work/freshet.zsh" "$root/usr/share/zsh/vendor-completions/_freshet"
  install -D -m 644 -t "$root/usr/share/fish/vendor_completions.d" "$work/freshet.fish"
  install -D -m 644 "$here/debian/lintian-overrides" "$root/usr/share/lintian/overrides/freshet"
  install -D -m 644 -t "$doc" "$here/debian/copyright" README.md api/rest/openapi.yaml "$work/THIRD_PARTY_LICENSES.txt"
  install -D -m 644 -t "$doc/examples/monitoring" examples/monitoring/{alerts.yml,dashboard.json}
  cp -R --no-preserve=mode docs "$doc"
  gzip -9n <CHANGELOG.md >"$doc/NEWS.gz"

  cd "$work"
  sed "s|@MAINTAINER@|${maintainer//&/\\&}|" "$here/debian/control" >debian/control
  printf 'freshet (%s) stable; urgency=medium\n\n  * See NEWS.gz.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date --utc --rfc-email --date="@$SOURCE_DATE_EPOCH")" | tee debian/changelog | gzip -9n >"$doc/changelog.gz"
  install -D -t "$root/DEBIAN" "$here"/debian/{postinst,prerm,postrm}
  echo /etc/freshet/freshet.env >"$root/DEBIAN/conffiles"
  (cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
  dpkg-shlibdeps "$root/usr/bin/freshet"
  dpkg-gencontrol -P"$root"
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$out/$1" >/dev/null
}

archive=freshet-$version-linux-$(go env GOARCH)
deb=freshet_${version}_$(dpkg --print-architecture).deb
mkdir -p "$out"
build_archive "$archive"
build_deb "$deb"
cd "$out"
sha256sum "$archive.tar.gz" "$deb" | tee SHA256SUMS
