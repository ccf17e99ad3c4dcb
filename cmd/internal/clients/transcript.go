package clients

import (
	"bytes"
	"slices"

	"github.com/baton/baton/cmd/internal/clients/adapter"
	"github.com/baton/baton/proto"
)

// ContextUse reads the client's own latest count of the tokens in its context
// from the end of its transcript.
func ContextUse(kind proto.ClientKind, transcript string) proto.ContextUse {
	unavailable := proto.ContextUse{Source: "unavailable"}
	client := Find(kind)
	if client == nil {
		return unavailable
	}
	for _, size := range adapter.TailSizes {
		if use := latestUse(client, adapter.Tail(transcript, size)); use.Tokens > 0 {
			use.Source = string(kind) + " transcript"
			return use
		}
	}
	return unavailable
}

// latestUse takes the newest count. A client may record each count twice, and give
// the window only with the second, so one more count is looked at for that.
func latestUse(client Client, tail []byte) proto.ContextUse {
	var latest proto.ContextUse
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		use, found := client.ContextUse(line)
		switch {
		case !found:
		case latest.Tokens > 0:
			latest.Window = use.Window
			return latest
		case use.Window > 0:
			return use
		default:
			latest = use
		}
	}
	return latest
}

// ReadTranscript reads one line of a client's transcript for the broker.
func ReadTranscript(kind proto.ClientKind, line []byte) proto.Sign {
	if client := Find(kind); client != nil {
		return client.ReadLine(line)
	}
	return proto.Sign{}
}

// LimitAtExit asks every client, since a launcher's script may have started any.
func LimitAtExit(exit proto.Exit) proto.Sign {
	for _, client := range All() {
		if read := client.Facts().LimitAtExit; read != nil && exit.Status != 0 && exit.Signal == 0 {
			if sign := read(exit); sign.Limited {
				return sign
			}
		}
	}
	return proto.Sign{}
}

// AddContextUse completes a status, for the agents whose transcript is on the broker's machine.
func AddContextUse(status *proto.Status) {
	for i, agent := range status.Agents {
		if agent.Client != "" && agent.State.Working() && agent.Host == status.Broker.Host {
			status.Agents[i].Context = new(ContextUse(agent.Client, agent.Transcript))
		}
	}
}
