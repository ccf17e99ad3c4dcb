package proto

import "time"

// MaxLocks bounds those that are held or awaited.
const MaxLocks = 1_000

// OpLock returns once a process holds a named resource. It holds that until it ends.
const OpLock Op[LockRequest, Lock] = "lock"

// LockRequest asks for a resource on the broker's machine.
type LockRequest struct {
	Name    Name    `json:"name"`
	Process Process `json:"process"`
	Command string  `json:"command,omitempty"`
	// Wait is without end if it is nil.
	Wait *Duration `json:"wait,omitempty"`
}

// Lock is a process that holds a named resource, or waits for it.
type Lock struct {
	Name Name `json:"name"`
	// Agent is the operator for a person.
	Agent   Name      `json:"agent"`
	Command string    `json:"command,omitempty"`
	Held    bool      `json:"held"`
	Since   time.Time `json:"since"`
	Host    Host      `json:"host"`
	Process Process   `json:"process"`
	// Within are the holders of other locks under which it runs.
	Within []Process `json:"within,omitempty"`
}
