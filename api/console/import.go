package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/console/worker"
	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/steady"
)

// importRequest is the query parameter "request" of an import, whose body is the file.
type importRequest struct {
	Database, Container, File string
	worker.Options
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
	dir := filepath.Join(s.config.ScratchDir, "upload")
	defer os.RemoveAll(dir)
	// The file keeps its name, from which the importer derives ids.
	job := worker.Job{Options: request.Options, File: filepath.Join(dir, "file", request.File), Scratch: filepath.Join(dir, "scratch")}
	if err := errors.Join(os.MkdirAll(filepath.Dir(job.File), 0o700), os.MkdirAll(job.Scratch, 0o700)); err != nil {
		return err
	}
	if err := receive(steady.Body(w, r, maxStall), job.File, maxUploadBytes); err != nil {
		return err
	}
	s.runImport(r.Context(), w, target, job)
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

// runImport answers with an event a line.
func (s *Server) runImport(ctx context.Context, w http.ResponseWriter, target container, job worker.Job) {
	withoutDir := strings.NewReplacer(filepath.Dir(job.File)+string(filepath.Separator), "").Replace
	var progress worker.Event
	report := func(event worker.Event) {
		if event.Note == "" {
			progress = event
		}
		event.Note, event.Error = withoutDir(event.Note), withoutDir(event.Error)
		for i, bad := range event.Rejects {
			event.Rejects[i].Reason = withoutDir(bad.Reason)
		}
		// These fail only if the client has gone, which ends the import.
		controller := http.NewResponseController(w)
		_ = controller.SetWriteDeadline(time.Now().Add(maxStall))
		send(w, event)
		_ = controller.Flush()
		_ = controller.SetWriteDeadline(time.Time{})
	}
	if err := worker.Run(ctx, job, target, report); err != nil && ctx.Err() == nil {
		s.config.Logger.Warn("the process that read a dropped file failed", "error", err)
		progress.Done = true
		progress.Error = fmt.Sprintf("the process that reads the file has failed (%v). The file may be damaged, or need more memory "+
			"than the console gives it: try `freshet import`, which goes on from here without making duplicates", err)
		report(progress)
	}
}
