package sdks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/test/process"
)

// Names lists the SDKs. Each has a folder of that name.
func Names() []string { return []string{"node", "python", "go", "java"} }

// SDK is an installed SDK, with the programs that use it.
type SDK struct {
	dir           string
	runtime       []string // what the command lines of both programs begin with
	suite, driver []string
	isJava        bool
}

// Install fetches the pinned version of an SDK, and builds its programs in an empty folder.
func Install(ctx context.Context, name, scratch string) (*SDK, error) {
	root, err := process.Root(ctx)
	if err != nil {
		return nil, err
	}
	way := map[string]struct {
		install func(ctx context.Context, source, scratch string) (*SDK, error)
		needs   string
	}{
		"node":   {installNode, "Node 20 or later: `apt install nodejs npm`, or `conda install -c conda-forge nodejs`"},
		"python": {installPython, "its package in the python3 on PATH: `pip install -r test/requirements.txt`"},
		"go":     {installGo, "Go"},
		"java":   {installJava, "Java 17 or later and Maven: `apt install default-jdk-headless maven`"},
	}[name]
	sdk, err := way.install(ctx, filepath.Join(root, "test", "sdks", name), scratch)
	if err != nil {
		return nil, fmt.Errorf("could not install the SDK for %s, which needs %s\n%w", name, way.needs, err)
	}
	return sdk, nil
}

func installNode(ctx context.Context, source, scratch string) (*SDK, error) {
	// Modules are looked up beside the source, so the programs run from a copy.
	if err := os.CopyFS(scratch, os.DirFS(source)); err != nil {
		return nil, err
	}
	// One file at a time, since one of them restarts the node.
	suite := []string{"node", "--test", "--test-concurrency=1", "--test-reporter=spec"}
	return &SDK{dir: scratch, suite: suite, driver: []string{"node", "driver.js"}},
		run(ctx, scratch, "npm", "ci", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline")
}

// installPython only looks for the SDK, which is among test/requirements.txt.
func installPython(ctx context.Context, source, _ string) (*SDK, error) {
	return &SDK{dir: source, runtime: []string{"python3", "-B"}, suite: []string{"-m", "unittest"}, driver: []string{"driver.py"}},
		run(ctx, source, "python3", "-c", "import azure.cosmos")
}

func installGo(ctx context.Context, source, scratch string) (*SDK, error) {
	suite, driver := filepath.Join(scratch, "suite"), filepath.Join(scratch, "driver")
	if err := run(ctx, source, "go", "test", "-c", "-o", suite); err != nil {
		return nil, err
	}
	return &SDK{dir: source, suite: []string{suite}, driver: []string{driver}}, run(ctx, source, "go", "build", "-o", driver, "./driver")
}

// briefJVM spares a short run the optimizing compiler.
const briefJVM = "-XX:TieredStopAtLevel=1"

func installJava(ctx context.Context, source, scratch string) (*SDK, error) {
	cache := filepath.Join(source, "..", "..", "..", ".cache", "m2")
	if err := run(ctx, source, "env", "MAVEN_OPTS="+os.Getenv("MAVEN_OPTS")+" "+briefJVM,
		"mvn", "--quiet", "--batch-mode", "-Dmaven.repo.local="+cache, "dependency:copy-dependencies", "-DoutputDirectory="+scratch); err != nil {
		return nil, err
	}
	sources, err := filepath.Glob(filepath.Join(source, "*.java"))
	if err != nil {
		return nil, err
	}
	libraries := filepath.Join(scratch, "*")
	compile := []string{"javac", "-J" + briefJVM, "-encoding", "UTF-8", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", libraries, "-d", scratch}
	return &SDK{
		dir: scratch, isJava: true,
		runtime: []string{
			"java", "-DCOSMOS.DISABLE_IMDS_ACCESS=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
			"-cp", scratch + string(os.PathListSeparator) + libraries,
		},
		suite: []string{
			briefJVM, "-XX:+UseSerialGC", "org.junit.platform.console.ConsoleLauncher",
			"execute", "--scan-classpath", scratch, "--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors",
		},
		driver: []string{"Driver"},
	}, run(ctx, source, append(compile, sources...)...)
}

// Suite prepares a run of the SDK's tests. The certificate is "" for a node without TLS.
func (s *SDK) Suite(ctx context.Context, certificate string) (*exec.Cmd, error) {
	return s.trusting(ctx, certificate, s.suite)
}

// Driver prepares a run of the SDK's driver, likewise.
func (s *SDK) Driver(ctx context.Context, certificate string) (*exec.Cmd, error) {
	return s.trusting(ctx, certificate, s.driver)
}

// trusting makes a program trust a certificate as the node's banner says to.
func (s *SDK) trusting(ctx context.Context, certificate string, program []string) (*exec.Cmd, error) {
	var properties []string
	if s.isJava && certificate == "" {
		properties = []string{"-DCOSMOS.HTTP_CONNECTION_WITHOUT_TLS_ALLOWED=true"}
	} else if s.isJava {
		store := certificate + ".p12"
		if err := run(ctx, s.dir, "keytool", "-importcert", "-noprompt", "-file", certificate, "-keystore", store, "-storepass", "freshet"); err != nil {
			return nil, err
		}
		properties = []string{"-Djavax.net.ssl.trustStore=" + store, "-Djavax.net.ssl.trustStorePassword=freshet"}
	}
	prepared := command(ctx, s.dir, slices.Concat(s.runtime, properties, program))
	prepared.Env = append(os.Environ(), "NO_PROXY=*", "NODE_EXTRA_CA_CERTS="+certificate, "REQUESTS_CA_BUNDLE="+certificate, "SSL_CERT_FILE="+certificate)
	return prepared, nil
}

func command(ctx context.Context, dir string, line []string) *exec.Cmd {
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = dir
	return command
}

func run(ctx context.Context, dir string, line ...string) error {
	if output, err := command(ctx, dir, line).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(line, " "), err, output)
	}
	return nil
}
