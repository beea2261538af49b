// Package activity keeps a node's queries in check: it queues them, times them, lists them and stops them.
//
// A Board knows every Query from its Start to its Finish, and remembers the latest ones after that. A query is stopped
// by ending its context, whose cause says why. All methods may be called concurrently.
package activity
