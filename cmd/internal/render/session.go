package render

import (
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const acceptHint = `Read it with  baton brief  and then, before anything else:  baton accept "YOUR ONE-LINE RESTATEMENT"`

// JoinReply says who the caller has become. It leaves out the token.
func JoinReply(reply proto.JoinReply) string {
	var out text
	if reply.Worktree == "" {
		out.addf("Joined as %s, generation %d.", reply.Agent, reply.Generation)
	} else {
		out.addf("Joined as %s, generation %d, in %s.", reply.Agent, reply.Generation, reply.Worktree)
	}
	out.add(Ports(reply.Port))
	if reply.MustAccept {
		out.add("A handover waits for you. " + acceptHint)
	} else if reply.HasBrief {
		out.add("An earlier generation left a note:  baton brief")
	}
	out.unread(reply.Unread)
	return out.String()
}

// LeaveReply says what leaving gave up.
func LeaveReply(reply proto.LeaveReply) string {
	var out text
	out.addf("%s has left; %s released.", reply.Agent, display.Count(reply.Released, "claim"))
	if reply.Returned > 0 {
		out.addf("%s returned unread.", display.Count(reply.Returned, "message"))
	}
	out.add(Findings(reply.Findings))
	out.warn(reply.Warnings)
	return out.String()
}

// StopReply says whether a process was stopped or only a session ended.
func StopReply(reply proto.StopReply) string {
	var out text
	if reply.Signalled {
		out.addf("Stopped %s.", reply.Agent)
	} else {
		out.addf("Stopped %s. No process was signalled: Baton runs none for it.", reply.Agent)
	}
	return out.String()
}

// SpawnReply says what was started, and how to watch it.
func SpawnReply(reply proto.SpawnReply) string {
	var out text
	out.addf("Started %s, generation %d, with launcher %s in %s (pid %d).",
		reply.Agent, reply.Generation, reply.Launcher, reply.Worktree, reply.PID)
	if reply.Log != "" {
		out.addf("Watch it:  baton log %s --output --follow", reply.Agent)
	}
	return out.String()
}

func (t *text) unread(count int) {
	if count > 0 {
		t.addf("%s:  baton inbox", display.Count(count, "unread message"))
	}
}

// SwitchReply says where the agent goes on, and with what leave.
func SwitchReply(reply proto.SwitchReply) string {
	var out text
	where := "in the background. Follow it:  baton log " + string(reply.Agent) + " --output --follow"
	if reply.Terminal {
		where = "in the same terminal."
	}
	out.addf("%s goes on with %s as generation %d, %s", reply.Agent, reply.Launcher, reply.Generation, where)
	if reply.Permissions == proto.MustAsk && !reply.Terminal {
		out.add("A built-in launcher may not edit there, as nobody can approve it. That takes unattended = true, and an agent that had such leave before.")
	}
	return out.String()
}
