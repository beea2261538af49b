package external

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The types that a Partition has unless it is declared.
const (
	Integer = "BIGINT"
	Date    = "DATE"
	Text    = "VARCHAR"
)

// Partition is a column whose values are in the names of folders, as in year=2024.
type Partition struct {
	Name string
	Type string
	// Fixed is set if the location itself spells the folder. Such a column gives way to one that the files have.
	Fixed bool
}

func (s *Set) findPartitions(fixedParts int) {
	for _, file := range s.Files {
		for depth, part := range strings.Split(path.Dir(file.Name), "/") {
			name, value, ok := strings.Cut(part, "=")
			if !ok || name == "" {
				continue
			}
			name, value = unescape(name), unescape(value)
			i := slices.IndexFunc(s.Partitions, func(known Partition) bool { return strings.EqualFold(known.Name, name) })
			if i < 0 {
				i, s.Partitions = len(s.Partitions), append(s.Partitions, Partition{Name: name, Fixed: true})
			}
			s.Partitions[i].Fixed = s.Partitions[i].Fixed && depth < fixedParts
			file.Partition = padded(file.Partition, i+1)
			if value != "__HIVE_DEFAULT_PARTITION__" && value != "NULL" { // as Spark and DuckDB write it
				file.Partition[i] = &value
			}
		}
	}
	for _, file := range s.Files {
		file.Partition = padded(file.Partition, len(s.Partitions))
	}
	for i := range s.Partitions {
		s.Partitions[i].Type = s.partitionType(i)
	}
}

func padded(values []*string, length int) []*string {
	return append(values, make([]*string, max(length-len(values), 0))...)
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && !strings.ContainsRune(plain, 0) {
		return plain
	}
	return text
}

// partitionType is a type that prints every value as the folder spells it.
func (s *Set) partitionType(i int) string {
	integers, dates := true, true
	for _, file := range s.Files {
		if value := file.Partition[i]; value != nil {
			number, _ := strconv.ParseInt(*value, 10, 64)
			_, err := time.Parse(time.DateOnly, *value)
			integers, dates = integers && strconv.FormatInt(number, 10) == *value, dates && err == nil
		}
	}
	switch {
	case integers == dates:
		return Text
	case integers:
		return Integer
	}
	return Date
}
