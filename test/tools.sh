# shellcheck shell=bash
# Sourced from the repository's root. Installs the outside readers and servers into .cache/ and puts them on PATH.

tools=$PWD/.cache
mkdir -p "$tools"
export PATH=$tools/venv/bin:$tools/npm/node_modules/.bin:$tools/bin:$PATH:$tools/conda/bin:$tools/postgresql/bin

apt_update() { [ -n "${apt_updated:-}" ] || { apt-get update -qq && apt_updated=yes; }; }
apt_install() { apt_update && apt-get install -qq -y --no-install-recommends "$@"; }

[ -x "$tools/venv/bin/python3" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/pip" install --quiet --disable-pip-version-check --requirement test/requirements.txt

command -v azurite-blob >/dev/null || npm install --silent --prefix "$tools/npm" azurite@3.35.0

if ! command -v weed >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "The S3 tests need SeaweedFS: put its 'weed' on PATH, or install micromamba and run this again." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge seaweedfs
fi

if ! command -v postgres >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "The PostgreSQL tests need its server and psql: put them on PATH, or install micromamba and run this again." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$tools/postgresql" --channel conda-forge postgresql
fi

if ! command -v prometheus >/dev/null; then
  # Unpacked, since installing the package would start a server.
  apt_update
  (cd "$tools" && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb prometheus && rm prometheus_*.deb)
  install -D -t "$tools/bin" "$tools"/prometheus/usr/bin/{prometheus,promtool}
fi

command -v chromium >/dev/null || apt_install chromium
command -v dpkg-shlibdeps >/dev/null || apt_install dpkg-dev
command -v systemd-analyze >/dev/null || apt_install systemd
[ -e /usr/share/bash-completion/bash_completion ] || apt_install bash-completion
hash -r
