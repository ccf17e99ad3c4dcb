package server

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
)

// The kinds of caller that have no token file. The rest of the caller is a
// session's id, or an agent's name.
const (
	LocalSession  = "s-"
	RemoteSession = "r-"
	RemoteAgent   = "a-"

	callerBroker proto.Caller = "broker"
)

// Tokens derives each token from the folder's key, so that no token is ever
// stored and a retried join gets the same one.
type Tokens struct{ Key []byte }

// Issue makes a caller's token.
func (i Tokens) Issue(caller proto.Caller) proto.Token {
	mac := hmac.New(sha256.New, i.Key)
	mac.Write([]byte(caller))
	return proto.Token(string(caller) + "." + hex.EncodeToString(mac.Sum(nil)[:16]))
}

// Issued reports whether a token is from this key.
func (i Tokens) Issued(token proto.Token) bool {
	return hmac.Equal([]byte(token), []byte(i.Issue(token.Caller())))
}

// SessionOf is empty for a caller that is no session.
func SessionOf(caller proto.Caller) proto.SessionID {
	for _, kind := range []string{LocalSession, RemoteSession} {
		if id, ok := strings.CutPrefix(string(caller), kind); ok {
			return proto.SessionID(id)
		}
	}
	return ""
}

// IsRemote reports whether a caller may connect over TCP.
func IsRemote(caller proto.Caller) bool {
	return strings.HasPrefix(string(caller), RemoteSession) || strings.HasPrefix(string(caller), RemoteAgent)
}

const (
	proofLength = 32
	redacted    = "[token removed]"
)

// RedactArguments takes this broker's tokens out of a request, so that none is
// stored because an agent pasted or printed it. An environment is never stored,
// and must reach its process as it is.
func (i Tokens) RedactArguments(args json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if bytes.Equal(i.redact(args), args) || json.Unmarshal(args, &fields) != nil {
		return args
	}
	for name, value := range fields {
		if name != "env" {
			fields[name] = i.redact(value)
		}
	}
	clean, err := json.Marshal(fields)
	if err != nil {
		return args // An escape was cut, so what looked like a token was none.
	}
	return clean
}

func (i Tokens) redact(text []byte) []byte {
	var clean []byte
	copied := 0
	for dot := 0; dot+proofLength < len(text); dot++ {
		if text[dot] != '.' || slices.ContainsFunc(text[dot+1:dot+1+proofLength], notHex) {
			continue
		}
		end := dot + 1 + proofLength
		for from := max(copied, dot-len(RemoteAgent)-proto.MaxNameBytes); from < dot; from++ {
			caller := proto.Caller(text[from:dot])
			named := SessionOf(caller) != "" || IsRemote(caller) || caller == proto.CallerOperator || caller == proto.CallerHook
			if named && i.Issued(proto.Token(text[from:end])) {
				clean, copied = append(append(clean, text[copied:from]...), redacted...), end
				break
			}
		}
	}
	if copied == 0 {
		return text
	}
	return append(clean, text[copied:]...)
}

func notHex(c byte) bool { return (c < '0' || c > '9') && (c < 'a' || c > 'f') }
