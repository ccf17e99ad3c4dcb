// Package note owns the format of handover notes: it reads one in any of the
// shapes that people write, checks it, and renders templates and briefs.
//
// It does no I/O and reads no clock. What it needs to know of a repository or
// of the time comes in as an argument, and it knows nothing of the broker.
package note
