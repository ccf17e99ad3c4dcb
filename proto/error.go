package proto

import (
	"errors"
	"fmt"
	"slices"
)

// Code says which kind of failure an Error is.
type Code string

// The error codes. ExitCode groups them as the command line does.
const (
	CodeFailed       Code = "failed"
	CodeUnavailable  Code = "unavailable"
	CodeDamaged      Code = "damaged"
	CodeUnauthorized Code = "unauthorized"
	CodeInvalid      Code = "invalid"
	CodeNotFound     Code = "not_found"
	CodeLimit        Code = "limit"
	CodeForbidden    Code = "forbidden"
	CodeRefused      Code = "refused"
	CodeClaimed      Code = "claimed"
	CodeDeadlock     Code = "deadlock"
	CodeNotWriter    Code = "not_writer"
	CodeNameInUse    Code = "name_in_use"
	CodeNotAccepted  Code = "not_accepted"
	CodeRetired      Code = "retired"
	CodeTimeout      Code = "timeout"
)

// ExitCode is the status with which the baton command reports this code.
func (c Code) ExitCode() int {
	switch c {
	case CodeInvalid, CodeNotFound, CodeLimit, CodeUnauthorized:
		return 2
	case CodeForbidden, CodeRefused, CodeClaimed, CodeDeadlock, CodeNotWriter, CodeNameInUse, CodeNotAccepted:
		return 3
	case CodeRetired:
		return 4
	case CodeTimeout:
		return 5
	default:
		return 1
	}
}

// Error is a failure with its cause (Message) and its remedy (Hint).
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Conflicts are the claims behind a CodeClaimed refusal.
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Later marks a spawn that only a pause or a cap holds back.
	Later bool `json:"later,omitempty"`
}

// Errorf makes an Error that has no hint yet.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the remedy and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

// AsError finds the Error in err's chain, or presents err as a CodeFailed.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return &Error{Code: CodeFailed, Message: err.Error()}
}

// HasCode reports whether err is an Error with the given code.
func HasCode(err error, code Code) bool {
	return err != nil && AsError(err).Code == code
}

// IsRefusal reports whether err is a verdict on what was asked, rather than a failure to give one.
func IsRefusal(err error) bool {
	return err != nil && slices.Contains([]Code{
		CodeForbidden, CodeRefused, CodeClaimed, CodeDeadlock, CodeNotWriter, CodeNameInUse, CodeNotAccepted, CodeRetired,
	}, AsError(err).Code)
}
