package console

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/importer"
	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/importer/table"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/steady"
)

const (
	// shownRejects is how many bad records an answer describes.
	shownRejects = 100
	// maxRejects bounds the file in which they are kept meanwhile.
	maxRejects = 100_000
)

var errTooManyRejects = errors.New("stopped after more than 100,000 bad records")

// importRequest is the query parameter "request" of an import, whose body is the file. It repeats members of
// importer.Options so that a client can set none of those that name a path.
type importRequest struct {
	Database, Container, File     string
	Format, Encoding, Records, ID string
	NewIDs, Upsert, SkipBad       bool
	CSV                           table.Options
}

// importEvent is a line of an import's answer. The last one is done.
type importEvent struct {
	bulk.Counts
	Rejected int64    `json:"rejected"`
	Fraction float64  `json:"fraction"`
	Note     string   `json:"note,omitempty"`
	Done     bool     `json:"done,omitempty"`
	Error    string   `json:"error,omitempty"`
	Rejects  []reject `json:"rejects,omitempty"`
}

type reject struct {
	Position int64  `json:"position"`
	Reason   string `json:"reason"`
}

func (s *Server) importFile(w http.ResponseWriter, r *http.Request) error {
	request, err := parseImport(r)
	if err != nil {
		return err
	}
	target := container{s.config.Service, api.Name{Database: request.Database, Container: request.Container}}
	// Importing nothing checks the caller's right to write, before the file takes up space.
	if _, err := target.Import(r.Context(), nil, bulk.Mode{}); err != nil {
		return err
	}
	select {
	case s.importing <- struct{}{}:
		defer func() { <-s.importing }()
	default:
		return fault.New(fault.Overloaded, "this node's console is importing another file: try again when that is done")
	}
	if err := os.MkdirAll(s.config.ScratchDir, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.config.ScratchDir, "upload")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// The file keeps its name, from which the importer derives ids.
	if err := receive(steady.Body(w, r, maxStall), filepath.Join(dir, request.File), maxUploadBytes); err != nil {
		return err
	}
	s.runImport(r.Context(), w, target, request, dir)
	return nil
}

func parseImport(r *http.Request) (request importRequest, err error) {
	switch err := json.Unmarshal([]byte(r.URL.Query().Get("request")), &request); {
	case err != nil:
		return request, fault.New(fault.Invalid, "the parameter request is not valid: %v", err)
	case !filepath.IsLocal(request.File) || request.File == "." || len(request.File) > 255 || strings.ContainsAny(request.File, "/\x00"):
		return request, fault.New(fault.Invalid, "%q is not the name of a file", request.File)
	case request.NewIDs && request.ID != "", request.CSV.NoHeader && request.CSV.HeaderLine != 0:
		return request, fault.New(fault.Invalid, "--id excludes --new-ids, and --header-line excludes --no-header")
	case r.ContentLength > maxUploadBytes:
		return request, errTooLarge
	}
	return request, nil
}

func (s *Server) runImport(ctx context.Context, w http.ResponseWriter, target container, request importRequest, dir string) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	answer := &importAnswer{w: w}
	withoutDir := strings.NewReplacer(dir+string(filepath.Separator), "").Replace
	options := importer.Options{
		Files: []string{filepath.Join(dir, request.File)}, Tables: s.config.Tables, CSV: request.CSV,
		Format: request.Format, Encoding: request.Encoding, Records: request.Records,
		ID: request.ID, NewIDs: request.NewIDs, Upsert: request.Upsert,
		Note: func(text string) { answer.report(importEvent{Note: withoutDir(text)}) },
		Progress: func(p importer.Progress) {
			if p.Rejected > maxRejects {
				stop(errTooManyRejects)
			}
			answer.report(importEvent{Counts: p.Counts, Rejected: p.Rejected, Fraction: p.Fraction})
		},
	}
	if request.SkipBad {
		options.Rejects = dir + ".rejects"
		defer os.Remove(options.Rejects)
	}
	summary, err := importer.Run(ctx, target, options)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	last := importEvent{Counts: summary.Counts, Rejected: summary.Rejected, Fraction: 1, Done: true}
	if summary.Rejected > 0 {
		rejects, unread := readRejects(options.Rejects)
		err = errors.Join(err, unread)
		for _, bad := range rejects {
			last.Rejects = append(last.Rejects, reject{bad.Position, withoutDir(bad.Reason)})
		}
	}
	if err != nil {
		last.Error = withoutDir(err.Error())
	}
	answer.report(last)
}

// importAnswer streams events. It drops those after the last, since the importer's reader may outlast a failed run.
type importAnswer struct {
	mutex sync.Mutex
	w     http.ResponseWriter
	done  bool
}

func (a *importAnswer) report(event importEvent) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.done {
		return
	}
	a.done = event.Done
	// These fail only if the client has gone, which ends the import.
	controller := http.NewResponseController(a.w)
	_ = controller.SetWriteDeadline(time.Now().Add(maxStall))
	send(a.w, event)
	_ = controller.Flush()
	_ = controller.SetWriteDeadline(time.Time{})
}

func readRejects(path string) (rejects []reject, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More() && len(rejects) < shownRejects; {
		var next reject
		if err := decoder.Decode(&next); err != nil {
			return rejects, err
		}
		rejects = append(rejects, next)
	}
	return rejects, nil
}
