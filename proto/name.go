package proto

import "strings"

// Name is an agent's lasting name, in lower case.
type Name string

// The two names that no agent can take.
const (
	// Operator is the person at the command line or the page.
	Operator Name = "operator"
	// Baton is the sender of notices.
	Baton Name = "baton"
)

// Crew stands for a crew, where the log says who did something.
const Crew Name = "crew"

// Role is a group of agents that mail can address as @role.
type Role string

// Host names one machine's broker among those that share a journal.
type Host string

// RequestID makes a retried request apply once.
type RequestID string

// ParseName checks a name as a person typed it and returns its stored form.
// The alphabet is safe in subjects, file names, git refs and shell commands.
func ParseName(text string) (Name, error) {
	if len(text) > MaxNameBytes {
		return "", Errorf(CodeLimit, "a name may have at most %d bytes; this one has %d", MaxNameBytes, len(text)).
			WithHint("Choose a shorter name.")
	}
	valid := text != "" && text[0] != '-' && text[0] != '_'
	for _, c := range []byte(text) {
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		valid = valid && (letter || c >= '0' && c <= '9' || c == '-' || c == '_')
	}
	if !valid {
		return "", Errorf(CodeInvalid, "%q is not a valid name", text).
			WithHint("Use letters, digits, - and _, starting with a letter or digit, such as auth or api-2.")
	}
	return Name(strings.ToLower(text)), nil
}
