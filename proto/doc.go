// Package proto is Baton's vocabulary: requests, replies, events, error codes,
// subjects and limits. It uses the standard library only, and knows nothing of
// how a request is decided, stored or carried.
package proto
