package wire

import (
	"net/http"

	"github.com/freshetdb/freshet/internal/fault"
)

// Error is the body of every failed request.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// StatusOf returns the HTTP status and the error code of a kind of fault.
func StatusOf(kind fault.Kind) (status int, code string) {
	switch kind {
	case fault.Invalid:
		return http.StatusBadRequest, "BadRequest"
	case fault.Unauthorized:
		return http.StatusUnauthorized, "Unauthorized"
	case fault.Forbidden:
		return http.StatusForbidden, "Forbidden"
	case fault.NotFound:
		return http.StatusNotFound, "NotFound"
	case fault.Conflict:
		return http.StatusConflict, "Conflict"
	case fault.PreconditionFailed:
		return http.StatusPreconditionFailed, "PreconditionFailed"
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge, "RequestEntityTooLarge"
	case fault.Aborted:
		return http.StatusFailedDependency, "FailedDependency"
	case fault.Gone:
		return http.StatusGone, "Gone"
	case fault.Overloaded:
		return http.StatusTooManyRequests, "TooManyRequests"
	case fault.Unavailable:
		return http.StatusServiceUnavailable, "ServiceUnavailable"
	case fault.DiskFull:
		return http.StatusInsufficientStorage, "InsufficientStorage"
	case fault.OutcomeUnknown:
		// Cosmos SDKs do not retry a write after 408, which is right when it may have been applied.
		return http.StatusRequestTimeout, "RequestTimeout"
	default:
		return http.StatusInternalServerError, "InternalServerError"
	}
}

// Kind is the inverse of StatusOf.
func Kind(status int) fault.Kind {
	for kind := fault.Invalid; kind <= fault.OutcomeUnknown; kind++ {
		if known, _ := StatusOf(kind); known == status {
			return kind
		}
	}
	return fault.Internal
}
