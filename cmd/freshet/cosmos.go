package main

import (
	"fmt"
	"io"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/internal/shellword"
)

// connectionString is for the Cosmos DB SDKs. The user's shell fills in the key, which is thus in no log.
func connectionString(running *node.Node) string {
	return `"AccountEndpoint=` + running.URL + `/;AccountKey=$FRESHET_KEY;"`
}

// printTrust says how each client is made to trust a local certificate, if the node has one.
func printTrust(out io.Writer, running *node.Node) {
	if running.LocalCertificate == "" {
		return
	}
	file := shellword.Quote(running.LocalCertificate)
	fmt.Fprintln(out, "To trust the node's certificate:")
	fmt.Fprintf(out, "  freshet, Go   export SSL_CERT_FILE=%s\n", file)
	fmt.Fprintf(out, "  Node          export NODE_EXTRA_CA_CERTS=%s\n", file)
	fmt.Fprintf(out, "  Python        export REQUESTS_CA_BUNDLE=%s    # azure.cosmos.aio: as for Go\n", file)
	fmt.Fprintf(out, "  Java          keytool -importcert -noprompt -file %s -keystore freshet.p12 -storepass freshet\n", file)
	fmt.Fprint(out, "                java -Djavax.net.ssl.trustStore=freshet.p12 -Djavax.net.ssl.trustStorePassword=freshet ...\n\n")
}
