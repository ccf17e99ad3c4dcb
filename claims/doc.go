// Package claims owns the language of zones and the table of who holds and
// who awaits them. It decides which zones overlap, who blocks a request and
// which wait would never end.
//
// It knows nothing of sessions, files on disk or the time: it does no I/O and
// starts no goroutine, so the same calls always give the same answers.
//
// A zone is a path, a directory (src/), a glob or a symbol (cart.go::Cart.Add).
// In a glob, * and ? stay within a segment, ** crosses segments and {a,b} is a
// choice. Zones are made by [Parse], [Literal] and [Symbol].
package claims
