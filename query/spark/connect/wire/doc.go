// Package wire is the code generated from connect.proto, and the names of the methods that take its messages.
package wire

//go:generate go run -C ../../../../api/proto/generate . ../../.. query/spark/connect/wire/connect.proto

// The methods of Spark's service.
const (
	Config    = service + "Config"
	Execute   = service + "ExecutePlan"
	Interrupt = service + "Interrupt"
	Release   = service + "ReleaseSession"

	service = "/spark.connect.SparkConnectService/"
)
