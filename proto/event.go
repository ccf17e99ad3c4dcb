package proto

import (
	"slices"
	"strings"
	"time"
)

// EventKind says what happened. Its first part is the kind of thing it happened to.
type EventKind string

// The kinds of event.
const (
	AgentSaved     EventKind = "agent.saved"
	AgentMerged    EventKind = "agent.merged"
	AgentForgotten EventKind = "agent.forgotten"
	AgentLanded    EventKind = "agent.landed"
	AgentRenewed   EventKind = "agent.renewed"
	AgentCounted   EventKind = "agent.counted"
	// AgentMergedIn follows baton land, and names the branch in Detail.
	AgentMergedIn EventKind = "agent.merged_in"
	AgentTold     EventKind = "agent.told"
	// AgentCleared ends the agent's record but for its goal, and AgentFinished all of it.
	AgentCleared  EventKind = "agent.cleared"
	AgentFinished EventKind = "agent.finished"

	SessionStarted  EventKind = "session.started"
	SessionChanged  EventKind = "session.changed"
	SessionReopened EventKind = "session.reopened"
	SessionActive   EventKind = "session.active"
	SessionNudged   EventKind = "session.nudged"
	SessionActivity EventKind = "session.activity"
	SessionUsed     EventKind = "session.used"
	SessionEnded    EventKind = "session.ended"

	MailSent     EventKind = "mail.sent"
	MailShown    EventKind = "mail.shown"
	MailAcked    EventKind = "mail.acknowledged"
	MailReturned EventKind = "mail.returned"

	ClaimGranted  EventKind = "claim.granted"
	ClaimRefused  EventKind = "claim.refused"
	ClaimReleased EventKind = "claim.released"
	ClaimSoftened EventKind = "claim.softened"
	ClaimLapsed   EventKind = "claim.lapsed"
	ClaimRestored EventKind = "claim.restored"
	ClaimQueued   EventKind = "claim.queued"
	ClaimDequeued EventKind = "claim.dequeued"

	LockQueued EventKind = "lock.queued"
	LockTaken  EventKind = "lock.taken"
	LockFreed  EventKind = "lock.freed"

	WorktreeTaken    EventKind = "worktree.taken"
	WorktreeReleased EventKind = "worktree.released"
	WorktreeMoved    EventKind = "worktree.moved"

	NoteSaved     EventKind = "note.saved"
	NoteEvidenced EventKind = "note.evidence"
	NoteCarried   EventKind = "note.carried"
	NoteWithdrawn EventKind = "note.withdrawn"

	// A handover's event is named for the state that it enters.
	HandoverEvents EventKind = "handover"

	RunnerChanged EventKind = "runner.changed"
	RunnerEnded   EventKind = "runner.ended"

	// A task's event is named for the state that it enters.
	TaskEvents EventKind = "task"

	ProjectOpened  EventKind = "project.opened"
	ProjectPaused  EventKind = "project.paused"
	ProjectResumed EventKind = "project.resumed"
	ProjectPruned  EventKind = "project.pruned"
	ProjectLimited EventKind = "project.limited"
)

// EventKinds lists every kind that this version writes.
func EventKinds() []EventKind {
	return []EventKind{
		AgentSaved, AgentMerged, AgentForgotten, AgentLanded, AgentRenewed, AgentCounted, AgentMergedIn, AgentTold, AgentCleared, AgentFinished,
		SessionStarted, SessionChanged, SessionReopened, SessionActive, SessionNudged, SessionActivity, SessionUsed, SessionEnded,
		MailSent, MailShown, MailAcked, MailReturned,
		ClaimGranted, ClaimRefused, ClaimReleased, ClaimSoftened, ClaimLapsed, ClaimRestored, ClaimQueued, ClaimDequeued,
		LockQueued, LockTaken, LockFreed,
		WorktreeTaken, WorktreeReleased, WorktreeMoved,
		NoteSaved, NoteEvidenced, NoteCarried, NoteWithdrawn,
		HandoverParked.Event(), HandoverStarting.Event(), HandoverOffered.Event(), HandoverAccepted.Event(), HandoverDropped.Event(),
		RunnerChanged, RunnerEnded,
		TaskOpen.Event(), TaskClaimed.Event(), TaskBlocked.Event(), TaskRefused.Event(), TaskDone.Event(),
		ProjectOpened, ProjectPaused, ProjectResumed, ProjectPruned, ProjectLimited,
	}
}

// Event is the kind of the event with which a handover enters this state.
func (s HandoverState) Event() EventKind { return HandoverEvents + "." + EventKind(s) }

// Event is the kind of the event with which a task enters this state.
func (s TaskState) Event() EventKind { return TaskEvents + "." + EventKind(s) }

// Within reports whether k is the given kind, or belongs to the given group.
func (k EventKind) Within(group EventKind) bool {
	return k == group || strings.HasPrefix(string(k), string(group)+".")
}

// Event is one fact in the journal. It carries the new value of what changed,
// so that folding the journal takes no rules and no settings.
type Event struct {
	// Seq is the record that holds it. Seq and Text are set when the log is read.
	Seq   uint64    `json:"seq,omitempty"`
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	Agent Name      `json:"agent,omitempty"`
	Text  string    `json:"text,omitempty"`

	Profile    *Agent      `json:"profile,omitempty"`
	Into       Name        `json:"into,omitempty"`
	Session    *Session    `json:"session,omitempty"`
	Nudge      Nudge       `json:"nudge,omitempty"`
	Message    *Message    `json:"message,omitempty"`
	Recipients []Name      `json:"recipients,omitempty"`
	Messages   []MessageID `json:"messages,omitempty"`
	// Seen is set if only so many bytes of a message were shown.
	Seen   int     `json:"seen,omitempty"`
	Claims []Claim `json:"claims,omitempty"`
	// Zones are those released or refused. A release of none is a release of all.
	Zones    []Zone      `json:"zones,omitempty"`
	Waiter   *Waiter     `json:"waiter,omitempty"`
	Worktree *Worktree   `json:"worktree,omitempty"`
	Note     *Note       `json:"note,omitempty"`
	Evidence *Evidence   `json:"evidence,omitempty"`
	Carried  []Carried   `json:"carried,omitempty"`
	Handover *Handover   `json:"handover,omitempty"`
	Runner   *Runner     `json:"runner,omitempty"`
	Task     *Task       `json:"task,omitempty"`
	Lock     *Lock       `json:"lock,omitempty"`
	Limit    *UsageLimit `json:"limit,omitempty"`
	Activity Activity    `json:"activity,omitempty"`
	// By is who released an agent's claims, if the agent did not.
	By Name `json:"by,omitempty"`
	// Tokens were used since the last such event, and Counted is how far the transcript has been read.
	Tokens  int   `json:"tokens,omitempty"`
	Counted int64 `json:"counted,omitempty"`
	// From is the old path of a folder that has moved.
	From string `json:"from,omitempty"`
	// Detail is a reason, or the subject of what an agent was told once.
	Detail   string    `json:"detail,omitempty"`
	FoldCase bool      `json:"fold_case,omitempty"`
	Before   time.Time `json:"before,omitzero"`
}

// Concerns reports whether the event is by, about or addressed to the agent.
func (e Event) Concerns(agent Name) bool {
	return e.Agent == agent || e.Into == agent || slices.Contains(e.Recipients, agent) ||
		e.Handover != nil && e.Handover.To == agent
}
