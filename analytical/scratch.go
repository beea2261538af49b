package analytical

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// scratch is the folder of local files.
type scratch struct {
	dir string
	log *slog.Logger
	// rowGroupBytes is how much of a Parquet file may gather in memory; 0 for the default.
	rowGroupBytes int
}

// create makes a file under a name that was never used, since engines cache footers by name.
func (s *scratch) create(extension string) (*os.File, error) {
	return os.OpenFile(filepath.Join(s.dir, uuid.NewString()+extension), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

func (s *scratch) discard(file *os.File) {
	_ = file.Close() // nothing of it is wanted
	s.remove(file.Name())
}

func (s *scratch) remove(path string) {
	if err := os.RemoveAll(path); err != nil {
		s.log.Warn("cannot remove a local file", "error", err)
	}
}
