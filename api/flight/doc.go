// Package flight serves Arrow Flight SQL on the gRPC port, whose server checks the key and translates errors.
//
// The node keeps nothing between calls. A ticket or a prepared statement's handle holds the whole request, and gives
// no rights: a statement runs when its ticket is redeemed, under the key of that call, on whichever node gets it.
package flight
