// Package freshetv1 is the code generated from freshet.proto. `go generate ./api/proto/...` makes it again, with the
// tools that api/proto/generate/go.mod pins.
package freshetv1

//go:generate go run -C ../../generate . .. freshet/v1/freshet.proto

// MaxMessageBytes is the most that a node receives in one message. It leaves room around the largest bulk write.
const MaxMessageBytes = 20 << 20
