package proto

// Process identifies a process on one host. The start time tells it from a
// later process with the same pid.
type Process struct {
	PID int `json:"pid"`
	// Start is opaque: only equality has a meaning.
	Start string `json:"start"`
}

// Exit is how a process that Baton started came to its end.
type Exit struct {
	// Status is the exit status as a shell gives it: 128 plus the signal, if any.
	Status int `json:"status"`
	Signal int `json:"signal,omitempty"`
	// Output is the end of what it printed, where that went to a log.
	Output string `json:"output,omitempty"`
}
