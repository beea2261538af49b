//go:build interop

package release_test

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/version"
)

func TestPackages(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	// With -trimpath, every dependency would be compiled again.
	run(t, checkout, "BUILD_FLAGS=", "cmd/package/build.sh", dist)
	name := "freshet-" + version.Number + "-linux-" + runtime.GOARCH
	deb := "freshet_" + version.Number + "_" + runtime.GOARCH + ".deb"
	wantAll(t, run(t, dist, "sha256sum", "--check", "SHA256SUMS"), name+".tar.gz: OK", deb+": OK")

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, "tar", "xzf", filepath.Join(dist, name+".tar.gz"))
		unpacked := filepath.Join(dir, name)
		wantAll(t, read(t, unpacked, "CHANGELOG.md"), "## "+version.Number)
		wantEveryLicence(t, read(t, unpacked, "THIRD_PARTY_LICENSES.txt"), filepath.Join(unpacked, "freshet"))
		wantDemoAndConsole(t, filepath.Join(unpacked, "freshet"))
	})
	t.Run("deb", func(t *testing.T) { installAndPurge(t, filepath.Join(dist, deb)) })
}

func wantEveryLicence(t *testing.T, licences, command string) {
	built, err := buildinfo.ReadFile(command)
	expect.NoError(t, err)
	for _, module := range built.Deps {
		wantAll(t, licences, "\n"+module.Path+" "+module.Version+": ")
	}
	wantAll(t, licences, "The Go Authors", "duckdb/third_party/re2/LICENSE", "UNICODE LICENSE", read(t, checkout, "api/console/dist/licenses.txt"))
}

// installAndPurge works in a root of its own, where the scripts leave the machine's systemd alone.
func installAndPurge(t *testing.T, deb string) {
	wantAll(t, run(t, "", "dpkg-deb", "--field", deb), "Version: "+version.Number, "libc6 (>=", "libstdc++6 (>=")
	wantAll(t, run(t, "", "dpkg-deb", "--contents", deb), "completions/freshet", "vendor-completions/_freshet", "freshet.fish", "alerts.yml", "THIRD_PARTY_LICENSES.txt")
	if os.Geteuid() != 0 {
		t.Skip("only root can give the data folder its owner")
	}
	root := t.TempDir()
	writeFiles(t, root, map[string]string{"etc/passwd": "", "etc/group": "", "etc/login.defs": "", "var/lib/dpkg/status": ""})
	dpkg := func(args ...string) {
		run(t, "", append([]string{"dpkg", "--root", root, "--log", "/dev/null", "--force-script-chrootless", "--force-depends"}, args...)...)
	}
	dpkg("--install", deb)
	user := strings.Split(strings.TrimSpace(read(t, root, "etc/passwd")), ":")
	if got := run(t, root, "stat", "--format", "%u %a", "var/lib/freshet", "etc/freshet/freshet.env"); user[0] != "freshet" || got != user[2]+" 700\n0 600\n" {
		t.Errorf("the user is %q, and the data folder and the settings have the owners and modes %q", user, got)
	}
	wantAll(t, run(t, "", filepath.Join(root, "usr/bin/freshet"), "version"), "freshet "+version.Number)
	t.Run("unit", func(t *testing.T) { verifyUnit(t, root) })

	writeFiles(t, root, map[string]string{"var/lib/freshet/data/key": "kept", "etc/freshet/freshet.env": "FRESHET_ROLE=voter"})
	dpkg("--install", deb)
	wantAll(t, read(t, root, "etc/freshet/freshet.env"), "FRESHET_ROLE=voter")
	for _, removal := range []string{"--remove", "--purge"} {
		dpkg(removal, "freshet")
		wantAll(t, read(t, root, "var/lib/freshet/data/key")+read(t, root, "etc/passwd"), "keptfreshet:")
	}
	if left := run(t, root, "find", ".", "-name", "*freshet*"); left != "./var/lib/freshet\n" {
		t.Errorf("a purge leaves %s", left)
	}
}

func verifyUnit(t *testing.T, root string) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd is not installed")
	}
	writeFiles(t, root, map[string]string{"usr/lib/systemd/system/sysinit.target": "[Unit]\n"})
	unit := filepath.Join(root, "usr/lib/systemd/system/freshet.service")
	if remarks := run(t, "", "systemd-analyze", "verify", "--root", root, unit); remarks != "" {
		t.Error(remarks)
	}
	run(t, "", "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
}

func TestModuleWithoutLicenceIsRefused(t *testing.T) {
	script, err := filepath.Abs(checkout + "/cmd/package/licenses.sh")
	expect.NoError(t, err)
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"go.mod":       "module example.com/command\n\ngo 1.26\n\nrequire example.com/bare v1.0.0\n\nreplace example.com/bare => ./bare\n",
		"main.go":      "package main\n\nimport _ \"example.com/bare\"\n\nfunc main() {}\n",
		"bare/go.mod":  "module example.com/bare\n",
		"bare/bare.go": "package bare\n",
		"bare/NOTICE":  "This is no licence.\n",
	})
	if output, err := attempt(t, dir, script, "."); err == nil || !strings.Contains(output, "example.com/bare v1.0.0 has no licence file") {
		t.Errorf("got %v: %.2000s", err, output)
	}
	writeFiles(t, dir, map[string]string{"bare/COPYING.md": "Copy it freely.\n"})
	wantAll(t, run(t, dir, script, "."), "Copy it freely.", "This is no licence.")
}
