package restclient

import (
	"context"
	"io"
	"net/http"
)

// Backup opens the stream of a backup, for backup.Receive.
func (c *Client) Backup(ctx context.Context) (stream io.ReadCloser, contentType string, err error) {
	response, err := c.Do(ctx, http.MethodGet, "/backup", nil, nil)
	if err != nil {
		return nil, "", err
	}
	return response.Body, response.Header.Get("Content-Type"), nil
}
