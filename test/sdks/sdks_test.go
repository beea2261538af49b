//go:build interop

package sdks

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

// A runner makes the command that runs one SDK's suite. It trusts a certificate as the node's banner says to.
type runner func(t *testing.T, certificate string) *exec.Cmd

func TestTheOfficialSDKs(t *testing.T) {
	binary, err := process.Build(t.Context(), t.TempDir())
	expect.NoError(t, err)
	cache, err := filepath.Abs("../../.cache")
	expect.NoError(t, err)
	for sdk, install := range map[string]func(*testing.T, string) runner{"node": installNode, "python": installPython, "go": installGo, "java": installJava} {
		t.Run(sdk, func(t *testing.T) {
			t.Parallel()
			prepare := install(t, cache)
			for name, start := range map[string]func(*testing.T, process.Binary) target{"single": startNode, "cluster": startCluster} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					target := start(t, binary)
					suite := prepare(t, target.certificate)
					suite.Env = append(append(suite.Env, "NO_PROXY=*"), target.environment(t)...)
					run(t, suite)
				})
			}
		})
	}
}

func command(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Env = dir, os.Environ()
	return command
}

func run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	t.Logf("%s", output)
}

// await is suite.Eventually for callers outside the test's goroutine.
func await(ctx context.Context, condition func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := condition()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func installNode(t *testing.T, cache string) runner {
	// Modules are looked up beside the source, so the suite runs from a copy.
	dir := filepath.Join(cache, "sdks", "node")
	expect.NoError(t, os.RemoveAll(dir))
	expect.NoError(t, os.CopyFS(dir, os.DirFS("node")))
	run(t, command(t, dir, "npm", "ci", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"))
	return func(t *testing.T, certificate string) *exec.Cmd {
		// One file at a time, since one of them restarts the node.
		suite := command(t, dir, "node", "--test", "--test-concurrency=1", "--test-reporter=spec")
		suite.Env = append(suite.Env, "NODE_EXTRA_CA_CERTS="+certificate)
		return suite
	}
}

// installPython has nothing to do: the SDK is among test/requirements.txt.
func installPython(*testing.T, string) runner {
	return func(t *testing.T, certificate string) *exec.Cmd {
		suite := command(t, "python", "python3", "-B", "-m", "unittest")
		suite.Env = append(suite.Env, "REQUESTS_CA_BUNDLE="+certificate, "SSL_CERT_FILE="+certificate)
		return suite
	}
}

func installGo(t *testing.T, _ string) runner {
	binary := filepath.Join(t.TempDir(), "suite")
	run(t, command(t, "go", "go", "test", "-c", "-o", binary))
	return func(t *testing.T, certificate string) *exec.Cmd {
		suite := command(t, "go", binary)
		suite.Env = append(suite.Env, "SSL_CERT_FILE="+certificate)
		return suite
	}
}

// briefJVM spares a short run the optimizing compiler.
const briefJVM = "-XX:TieredStopAtLevel=1"

func installJava(t *testing.T, cache string) runner {
	built := t.TempDir()
	fetch := command(t, "java", "mvn", "--quiet", "--batch-mode", "-Dmaven.repo.local="+filepath.Join(cache, "m2"),
		"dependency:copy-dependencies", "-DoutputDirectory="+built)
	fetch.Env = append(fetch.Env, "MAVEN_OPTS="+os.Getenv("MAVEN_OPTS")+" "+briefJVM)
	run(t, fetch)
	sources, err := filepath.Glob("java/*.java")
	expect.NoError(t, err)
	libraries := filepath.Join(built, "*")
	flags := []string{"-J" + briefJVM, "-encoding", "UTF-8", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", libraries, "-d", built}
	run(t, command(t, ".", "javac", append(flags, sources...)...))
	return func(t *testing.T, certificate string) *exec.Cmd {
		args := []string{briefJVM, "-XX:+UseSerialGC", "-DCOSMOS.DISABLE_IMDS_ACCESS=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"}
		if certificate == "" {
			args = append(args, "-DCOSMOS.HTTP_CONNECTION_WITHOUT_TLS_ALLOWED=true")
		} else {
			store := filepath.Join(t.TempDir(), "freshet.p12")
			run(t, command(t, ".", "keytool", "-importcert", "-noprompt", "-file", certificate, "-keystore", store, "-storepass", "freshet"))
			args = append(args, "-Djavax.net.ssl.trustStore="+store, "-Djavax.net.ssl.trustStorePassword=freshet")
		}
		return command(t, ".", "java", append(args, "-cp", built+string(os.PathListSeparator)+libraries, "org.junit.platform.console.ConsoleLauncher",
			"execute", "--scan-classpath", built, "--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors")...)
	}
}
