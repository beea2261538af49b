package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// byteSize is a flag such as 512MiB.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1<<20 || size > 1<<60 {
		return fmt.Errorf("%q is not a size of at least 1MiB, such as 512MiB or 4GB", text)
	}
	*b = byteSize(size)
	return nil
}

// anySize is a byteSize that may be small, or 0.
type anySize int64

func (s *anySize) Type() string { return "size" }

func (s *anySize) String() string {
	if *s == 0 {
		return "0"
	}
	return (*byteSize)(s).String()
}

func (s *anySize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > 1<<60 {
		return fmt.Errorf("%q is not a size such as 512MiB, 4GB or 0", text)
	}
	*s = anySize(size)
	return nil
}
