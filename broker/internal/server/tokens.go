package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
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
