//go:build interop

package laketest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	loopback = "127.0.0.1"
	bucket   = "lake"
)

// StartS3 starts SeaweedFS, which must be on PATH as weed. It stops when the test ends.
func StartS3(t testing.TB) Server {
	dir := t.TempDir()
	config := filepath.Join(dir, "s3.json")
	identities := fmt.Sprintf(`{"identities":[{"name":%[1]q,"credentials":[{"accessKey":%[1]q,"secretKey":%[2]q}],`+
		`"actions":["Admin","Read","Write","List"]}]}`, account, secret)
	if err := os.WriteFile(config, []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=" + config, "-s3.ip.bind=" + loopback, "-s3.port.iceberg=0",
	}
	ports := freePorts(t, 8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	t.Cleanup(func() { removeSockets(ports) })
	endpoint := fmt.Sprintf("http://%s:%d", loopback, ports[0])
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(account, secret, ""),
	})
	created := false
	serve(t, exec.Command("weed", args...), dir, func(ctx context.Context) (err error) {
		if !created {
			if _, err = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucket)}); err != nil {
				return err
			}
			created = true
		}
		// The gateway answers before a volume can take data, and some 20 seconds before it can make a conditional write.
		_, err = client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: new(bucket), Key: new("ready/" + rand.Text()), Body: strings.NewReader("yes"), IfNoneMatch: new("*"),
		})
		return err
	})
	return Server{
		URL: fmt.Sprintf("s3://%s/tables?endpoint=%s&region=us-east-1&use_path_style=true", bucket, endpoint),
		Env: S3Env(),
	}
}

// removeSockets removes the Unix sockets that SeaweedFS names after its ports and leaves behind.
func removeSockets(ports []int) {
	for _, port := range ports {
		sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
		for _, socket := range sockets {
			_ = os.Remove(socket) // they do no harm if they stay
		}
	}
}

// StartAzure starts Azurite, which must be on PATH as azurite-blob. It stops when the test ends.
func StartAzure(t testing.TB) Server {
	dir, port, key := t.TempDir(), freePorts(t, 1)[0], base64.StdEncoding.EncodeToString([]byte(secret))
	command := exec.Command("azurite-blob", "--blobHost", loopback, "--blobPort", fmt.Sprint(port),
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	command.Env = append(os.Environ(), "AZURITE_ACCOUNTS="+account+":"+key)
	credential, err := azblob.NewSharedKeyCredential(account, key)
	if err != nil {
		t.Fatal(err)
	}
	client, err := azblob.NewClientWithSharedKeyCredential(fmt.Sprintf("http://%s:%d/%s", loopback, port, account), credential, nil)
	if err != nil {
		t.Fatal(err)
	}
	serve(t, command, dir, func(ctx context.Context) error {
		_, err := client.CreateContainer(policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1}), bucket, nil)
		return err
	})
	return Server{
		URL: fmt.Sprintf("azblob://%s/tables?protocol=http&localemu=true&domain=%s:%d", bucket, loopback, port),
		Env: []string{"AZURE_STORAGE_ACCOUNT=" + account, "AZURE_STORAGE_KEY=" + key, "AZURE_STORAGE_SAS_TOKEN="},
	}
}

func freePorts(t testing.TB, n int) []int {
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

// serve runs a server in dir until the test ends, and returns once prepare has succeeded against it.
func serve(t testing.TB, command *exec.Cmd, dir string, prepare func(context.Context) error) {
	var output strings.Builder
	command.Dir, command.Stdout, command.Stderr = dir, &output, &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // it is killed, or its output says why it ended
		cancel()
		close(exited)
	}()
	stop := func() {
		_ = command.Process.Kill() // fails if it has ended
		<-exited
	}
	t.Cleanup(stop)
	for err := prepare(ctx); err != nil; err = prepare(ctx) {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			stop()
			t.Fatalf("%s did not start: %v\n%s", command.Path, err, &output)
		}
	}
}
