package proto

import (
	"encoding/json"
	"strings"
	"time"
)

// Op names an operation, and ties it to the types of its request and reply.
type Op[Request, Reply any] string

// None is the request or reply of an operation that has nothing to say.
type None struct{}

// Token is a secret of the form CALLER.PROOF. It is the NATS auth token, and its
// first part decides which subjects the connection may use.
type Token string

// Caller is the public part of a Token.
type Caller string

// The callers whose tokens lie in the data folder.
const (
	CallerOperator Caller = "operator"
	// CallerHook speaks for whichever session its Origin resolves to.
	CallerHook Caller = "hook"
)

// SubjectPrefix starts the subject of every request.
const SubjectPrefix = "baton.v1."

// Caller returns the public part of the token.
func (t Token) Caller() Caller {
	caller, _, _ := strings.Cut(string(t), ".")
	return Caller(caller)
}

// Subject is where this caller sends requests for an operation.
func (c Caller) Subject(op string) string { return SubjectPrefix + string(c) + "." + op }

// ReplyPrefix is the NATS inbox prefix that this caller must use.
func (c Caller) ReplyPrefix() string { return "reply." + string(c) }

// Request is the body of every request.
type Request struct {
	// ID must be the same in each retry of a write.
	ID RequestID `json:"id,omitempty"`
	// Dir is the caller's directory, against which relative paths are read.
	// Without it they are relative to the root of the agent's worktree.
	Dir    string          `json:"dir,omitempty"`
	Origin *Origin         `json:"origin,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
}

// Response is the body of every reply. It has one of its two fields.
type Response struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// Duration is a time.Duration that is written as text, such as "10m".
type Duration struct{ time.Duration }

// MarshalText writes the duration in Go's notation.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(string(text)))
	if err != nil || parsed < 0 {
		return Errorf(CodeInvalid, "%q is not a duration such as \"90s\", \"10m\" or \"2h\"", text)
	}
	d.Duration = parsed
	return nil
}
