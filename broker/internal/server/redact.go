package server

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/baton/baton/proto"
)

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
