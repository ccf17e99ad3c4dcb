package broker

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/baton/baton/proto"
)

// The kinds of caller that have no token file. The rest of the caller is a
// session's id, or an agent's name.
const (
	localSession  = "s-"
	remoteSession = "r-"
	remoteAgent   = "a-"

	callerBroker proto.Caller = "broker"
)

// issuer derives each token from the folder's key, so that no token is ever
// stored and a retried join gets the same one.
type issuer struct{ key []byte }

func (i issuer) issue(caller proto.Caller) proto.Token {
	mac := hmac.New(sha256.New, i.key)
	mac.Write([]byte(caller))
	return proto.Token(string(caller) + "." + hex.EncodeToString(mac.Sum(nil)[:16]))
}

func (i issuer) issued(token proto.Token) bool {
	return hmac.Equal([]byte(token), []byte(i.issue(token.Caller())))
}

func sessionOf(caller proto.Caller) proto.SessionID {
	for _, kind := range []string{localSession, remoteSession} {
		if id, ok := strings.CutPrefix(string(caller), kind); ok {
			return proto.SessionID(id)
		}
	}
	return ""
}

func isRemote(caller proto.Caller) bool {
	return strings.HasPrefix(string(caller), remoteSession) || strings.HasPrefix(string(caller), remoteAgent)
}

func newID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}
