// Package files tests views, external tables and the manual's SQL examples against a whole node, over REST.
package files
