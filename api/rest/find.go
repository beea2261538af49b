package rest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/docstore/secondary"
)

// passThroughPlan leaves nothing for an SDK to do, since the one range runs the whole query.
const passThroughPlan = `{"partitionedQueryExecutionInfoVersion":2,"queryInfo":{"distinctType":"None","top":null,"offset":null,` +
	`"limit":null,"orderBy":[],"orderByExpressions":[],"groupByExpressions":[],"groupByAliases":[],"aggregates":[],` +
	`"groupByAliasToAggregateType":{},"rewrittenQuery":"","hasSelectValue":%t,"dCountInfo":null,"hasNonStreamingOrderBy":false},` +
	`"queryRanges":[{"min":"","max":"FF","isMinInclusive":true,"isMaxInclusive":false}]}`

// The headers of queries and their metrics.
const (
	headerIsQueryPlan        = "X-Ms-Cosmos-Is-Query-Plan-Request"
	headerWantQueryMetrics   = "X-Ms-Documentdb-Populatequerymetrics"
	headerWantIndexMetrics   = "X-Ms-Cosmos-Populateindexmetrics"
	headerWantIndexMetricsV2 = "X-Ms-Cosmos-Populateindexmetrics-V2"
	headerQueryMetrics       = "X-Ms-Documentdb-Query-Metrics"
	headerIndexUtilization   = "X-Ms-Cosmos-Index-Utilization"
)

func (c *call) documentQuery() (query api.DocumentQuery, err error) {
	err = c.decodeBody(&query, `{"query": "SELECT * FROM c WHERE c.city = @city", "parameters": [{"name": "@city", "value": "Oslo"}]}`)
	return query, err
}

func (s *Server) queryPlan(c *call) error {
	query, err := c.documentQuery()
	if err != nil {
		return err
	}
	if _, err := s.service.Container(c.context(), c.container()); err != nil {
		return err
	}
	selectsValue, err := dql.SelectsValue(query.Text)
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, fmt.Appendf(nil, passThroughPlan, selectsValue))
}

func (s *Server) queryDocuments(c *call) error {
	query, err := c.documentQuery()
	if err != nil {
		return err
	}
	paging, err := c.paging()
	if err != nil {
		return err
	}
	scope, err := c.scopeText()
	if err != nil {
		return err
	}
	container, page, err := s.service.Find(c.context(), c.container(), query, scope, paging)
	if err != nil {
		return err
	}
	rows, size := make([]queryRow, len(page.Rows)), 0
	for i, row := range slices.Backward(page.Rows) {
		size += len(row)
		rows[i] = queryRow{row, size + len(rows) - i + pageEndBytes}
	}
	if c.flag(headerWantQueryMetrics) {
		c.w.Header().Set(headerQueryMetrics, queryMetrics(&page, size))
	}
	if c.flag(headerWantIndexMetrics) || c.flag(headerWantIndexMetricsV2) {
		c.w.Header().Set(headerIndexUtilization, c.indexUtilization(container, page.Indexes))
	}
	return sendPage(c, container.RID(), "Documents", rows, page.Continuation)
}

const pageEndBytes = len(`],"_count":1000000}`)

// queryRow knows how much of the page is left, so that the body grows only once.
type queryRow struct {
	json json.RawMessage
	left int
}

func (r queryRow) AppendJSON(dst []byte) []byte { return append(slices.Grow(dst, r.left), r.json...) }

func queryMetrics(page *find.Page, outputBytes int) string {
	milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	hitRatio := 1.0
	if page.Read > 0 {
		hitRatio = float64(page.Matched) / float64(page.Read)
	}
	return fmt.Sprintf("totalExecutionTimeInMs=%.2f;queryCompileTimeInMs=%.2f;indexLookupTimeInMs=%.2f;VMExecutionTimeInMs=%.2f;"+
		"retrievedDocumentCount=%d;retrievedDocumentSize=%d;outputDocumentCount=%d;outputDocumentSize=%d;indexUtilizationRatio=%.2f",
		milliseconds(page.Total), milliseconds(page.Compile), milliseconds(page.Plan), milliseconds(page.Total-page.Compile),
		page.Read, page.ReadBytes, len(page.Rows), outputBytes, hitRatio)
}

// usedIndex has the members of both versions of the index metrics.
type usedIndex struct {
	IndexSpec        string   `json:",omitempty"`
	IndexSpecs       []string `json:",omitempty"`
	IndexPreciseSet  bool     `json:",omitempty"`
	IndexImpactScore string   `json:",omitempty"`
}

// indexUtilization answers in the version that was asked for: percent-encoded for the second, base64 for the first.
func (c *call) indexUtilization(container *docstore.Container, specs []secondary.Spec) string {
	second := c.flag(headerWantIndexMetricsV2)
	single, composite, none := []usedIndex{}, []usedIndex{}, []usedIndex{}
	for _, spec := range specs {
		var used usedIndex
		if !second {
			used = usedIndex{IndexPreciseSet: true, IndexImpactScore: "High"}
		}
		switch columns := columnsOf(container, spec); len(columns) {
		case 0: // the order of creation
		case 1:
			used.IndexSpec = columns[0].Path.String() + "/?"
			single = append(single, used)
		default:
			for _, column := range columns {
				used.IndexSpecs = append(used.IndexSpecs, column.String())
			}
			composite = append(composite, used)
		}
	}
	if second {
		type indexes struct{ SingleIndexes, CompositeIndexes []usedIndex }
		text, _ := json.Marshal(struct{ UtilizedIndexes, PotentialIndexes indexes }{indexes{single, composite}, indexes{none, none}})
		return url.PathEscape(string(text))
	}
	text, _ := json.Marshal(struct {
		UtilizedSingleIndexes, PotentialSingleIndexes, UtilizedCompositeIndexes, PotentialCompositeIndexes []usedIndex
	}{single, none, composite, none})
	return base64.StdEncoding.EncodeToString(text)
}

// columnsOf spells the partition key as its paths.
func columnsOf(container *docstore.Container, spec secondary.Spec) (columns secondary.Spec) {
	for _, column := range spec {
		if len(column.Path) > 0 {
			columns = append(columns, column)
			continue
		}
		for _, path := range container.Definition.Key.Paths() {
			columns = append(columns, secondary.Column{Path: path})
		}
	}
	return columns
}
