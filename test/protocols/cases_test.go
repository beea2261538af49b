package protocols

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/test/suite"
)

// lastETag stands for the etag of the last answer that had one.
const lastETag = "$LAST"

type op = pb.Operation

func put(kind pb.Operation_Kind, id, rest string) *op {
	return &op{Kind: kind, Id: id, Document: fmt.Appendf(nil, `{"id":%q%s}`, id, rest)}
}

func create(id, rest string) *op  { return put(pb.Operation_CREATE, id, rest) }
func upsert(id, rest string) *op  { return put(pb.Operation_UPSERT, id, rest) }
func replace(id, rest string) *op { return put(pb.Operation_REPLACE, id, rest) }
func remove(id string) *op        { return &op{Kind: pb.Operation_DELETE, Id: id} }
func get(id string) *op           { return &op{Kind: pb.Operation_READ, Id: id} }
func raw(body string) *op         { return &op{Kind: pb.Operation_CREATE, Document: []byte(body)} }

func ifMatch(o *op, etag string) *op {
	o.IfMatch = etag
	return o
}

func keyed(o *op, key string) *op {
	o.PartitionKey = key
	return o
}

func write(container string, o *op) *pb.Call {
	return &pb.Call{Request: &pb.Call_Write{Write: &pb.WriteRequest{Database: "shop", Container: container, Operation: o, ReturnDocument: true}}}
}

func read(container, id, key string) *pb.Call {
	return &pb.Call{Request: &pb.Call_Read{Read: &pb.ReadRequest{Database: "shop", Container: container, Id: id, PartitionKey: key}}}
}

func batch(mode pb.BatchRequest_Mode, operations ...*op) *pb.Call {
	return &pb.Call{Request: &pb.Call_Batch{Batch: &pb.BatchRequest{Database: "shop", Container: "plain", Mode: mode, Operations: operations, ReturnDocuments: true}}}
}

func adjusted(call *pb.Call, adjust func(*pb.Call)) *pb.Call {
	adjust(call)
	return call
}

type protocolCase struct {
	call *pb.Call
	want string
}

// cases run in order. The container "keyed" is partitioned by /k.
func cases() []protocolCase {
	padded := func(size int) string { return `,"text":"` + strings.Repeat("x", size) + `"` }
	return []protocolCase{
		{read("plain", "a", ""), "NOT_FOUND"},
		{write("plain", create("a", `, "n": 12345678901234567890.10`)), "CREATED"},
		{write("plain", create("a", "")), "CONFLICT"},
		{read("plain", "a", ""), "FOUND"},
		{write("plain", ifMatch(replace("a", `,"n":2`), lastETag)), "REPLACED"},
		{write("plain", ifMatch(replace("a", ""), `"0-0-0"`)), "PRECONDITION_FAILED"},
		{write("plain", ifMatch(upsert("a", ""), `"0-0-0"`)), "PRECONDITION_FAILED"},
		{write("plain", ifMatch(remove("a"), `"0-0-0"`)), "PRECONDITION_FAILED"},
		{write("plain", ifMatch(upsert("a", ""), "*")), "REPLACED"},
		{write("plain", ifMatch(remove("a"), lastETag)), "DELETED"},
		{write("plain", remove("never")), "NOT_FOUND"},
		{write("plain", replace("a", "")), "NOT_FOUND"},
		{write("plain", upsert("é 😀%", `,"_etag":"mine"`)), "CREATED"},
		{read("plain", "é 😀%", ""), "FOUND"},
		{adjusted(write("plain", upsert("a", "")), func(c *pb.Call) { c.GetWrite().ReturnDocument = false }), "CREATED"},
		{adjusted(read("plain", "a", ""), func(c *pb.Call) { c.GetRead().Consistency = &pb.Consistency{Level: "Eventual"} }), "FOUND"},
		{adjusted(read("plain", "a", ""), func(c *pb.Call) { c.GetRead().Consistency = &pb.Consistency{Level: "Lax"} }), "INVALID"},

		{write("plain", raw(``)), "INVALID"},
		{write("plain", raw(`[]`)), "INVALID"},
		{write("plain", raw(`{"id":7}`)), "INVALID"},
		{write("plain", raw("{\"id\":\"\xff\"}")), "INVALID"},
		{write("plain", &op{Kind: pb.Operation_REPLACE, Id: "a", Document: []byte(`{"id":"b"}`)}), "INVALID"},
		{write("plain", create("large", padded(2<<20-100))), "CREATED"},
		{read("plain", "large", ""), "FOUND"},
		{write("plain", create("larger", padded(2<<20))), "TOO_LARGE"},
		{write("plan", create("a", "")), "NOT_FOUND/1003"},
		{read("plan", "a", ""), "NOT_FOUND/1003"},
		{adjusted(read("plain", "a", ""), func(c *pb.Call) { c.GetRead().Database = "shoe" }), "NOT_FOUND/1003"},

		{write("keyed", create("a", `,"k":1`)), "CREATED"},
		{write("keyed", keyed(create("a", `,"k":"1"`), `["1"]`)), "CREATED"},
		{write("keyed", keyed(create("a", `,"k":2`), `[3]`)), "INVALID/1001"},
		{read("keyed", "a", `[1.0]`), "FOUND"},
		{read("keyed", "a", `[2]`), "NOT_FOUND"},
		{read("keyed", "a", ""), "INVALID"},
		{read("keyed", "a", `[`), "INVALID"},
		{write("keyed", keyed(remove("a"), `["1"]`)), "DELETED"},

		{batch(pb.BatchRequest_ATOMIC, create("b", ""), get("b"), upsert("b", `,"n":1`), remove("a")), "CREATED FOUND REPLACED DELETED"},
		{batch(pb.BatchRequest_ATOMIC, create("c", ""), create("b", ""), get("b")), "ABORTED CONFLICT ABORTED"},
		{batch(pb.BatchRequest_ATOMIC, create("c", ""), raw(`{}`)), "ABORTED INVALID"},
		{batch(pb.BatchRequest_ATOMIC, create("c", ""), keyed(get("b"), `[1,2]`)), "ABORTED INVALID/1001"},
		{batch(pb.BatchRequest_ATOMIC, create("c", padded(1<<20)), create("d", padded(1<<20))), "TOO_LARGE"},
		{batch(pb.BatchRequest_ATOMIC), "INVALID"},
		{batch(pb.BatchRequest_UNTIL_FAILURE, create("c", ""), create("b", ""), create("d", "")), "CREATED CONFLICT ABORTED"},
		{batch(pb.BatchRequest_INDEPENDENT, raw(`{}`), create("b", ""), create("d", "")), "INVALID CONFLICT CREATED"},
	}
}

// What names the container's internal id, or the time, differs from run to run.
var ofTheRun = regexp.MustCompile(`"_(rid|self)":"[^"]*"|"_ts":\d+|[0-9a-f]{8,}-[0-9a-f]+-`)

// describe returns the outcome of each operation, all that was answered, and the last etag.
func describe(answer *pb.Answer) (outcome, whole, etag string) {
	results := answer.GetBatch().GetResults()
	if answer.GetResult() != nil {
		results = append(results, answer.GetResult())
	} else if answer.GetError() != nil {
		results = append(results, &pb.Result{Error: answer.GetError()})
	}
	for _, result := range results {
		word := result.Status.String()
		if result.Error != nil {
			word = strings.TrimSuffix(fmt.Sprintf("%v/%d", result.Error.Kind, result.Error.Substatus), "/0")
		}
		outcome, etag = strings.TrimSpace(outcome+" "+word), result.Etag
		whole += fmt.Sprintln(word, result.Etag, string(result.Document), result.Error.GetMessage())
	}
	return outcome, ofTheRun.ReplaceAllString(whole, ""), etag
}

func TestAllProtocolsAnswerAlike(t *testing.T) {
	t.Parallel()
	node := suite.Start(t, binary)
	conn := must(grpc.NewClient(node.Addresses["grpc"], grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	ctx, rpc := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+node.Key), pb.NewFreshetClient(conn)

	answeredBefore := map[int]string{}
	for name, call := range map[string]protocol{"REST": overREST(ctx, node.REST), "unary": overUnary(ctx, rpc), "stream": overStream(ctx, rpc)} {
		node.CreateContainer("shop", `{"id":"plain"}`)
		node.CreateContainer("shop", `{"id":"keyed","partitionKey":{"paths":["/k"]}}`)
		var last string
		for i, c := range cases() {
			if operation := c.call.GetWrite().GetOperation(); operation.GetIfMatch() == lastETag {
				operation.IfMatch = last
			}
			outcome, whole, etag := describe(call(c.call))
			if before, compared := answeredBefore[i]; outcome != c.want || compared && whole != before {
				t.Errorf("%s: %.200v\n got %.400s\nwant %s: %.400s", name, c.call, whole, c.want, before)
			}
			answeredBefore[i], last = whole, cmp.Or(etag, last)
		}
		node.Send(http.MethodDelete, "/dbs/shop", "")
	}
}
