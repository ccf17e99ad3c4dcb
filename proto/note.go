package proto

import "time"

// Meaning is what a section of a note is for, whatever its title.
type Meaning string

// The meanings. Text that fits none of the others is MeaningOther.
const (
	MeaningGoal          Meaning = "goal"
	MeaningDone          Meaning = "done"
	MeaningInFlight      Meaning = "in_flight"
	MeaningNextStep      Meaning = "next_step"
	MeaningOpenWork      Meaning = "open_work"
	MeaningDecisions     Meaning = "decisions"
	MeaningRejected      Meaning = "rejected"
	MeaningConstraints   Meaning = "constraints"
	MeaningOpenQuestions Meaning = "open_questions"
	MeaningNotVerified   Meaning = "not_verified"
	MeaningTraps         Meaning = "traps"
	MeaningFiles         Meaning = "files"
	MeaningCommands      Meaning = "commands"
	MeaningResults       Meaning = "results"
	MeaningDelivery      Meaning = "delivery"
	MeaningLinks         Meaning = "links"
	MeaningWorklog       Meaning = "worklog"
	MeaningOther         Meaning = "other"
)

// Section is one part of a note.
type Section struct {
	Meaning Meaning `json:"meaning"`
	Title   string  `json:"title"`
	Text    string  `json:"text"`
	Line    int     `json:"line"`
}

// Severity says whether a finding stops a handover.
type Severity string

// The severities of a finding.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Rule names one check of a note.
type Rule string

// Finding is what a check has to say about one line of a note.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Line     int      `json:"line"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy"`
}

// NoteKind says on which occasion a note was stored.
type NoteKind string

// The kinds of note.
const (
	NoteHandover   NoteKind = "handover"
	NoteCheckpoint NoteKind = "checkpoint"
	NoteClosing    NoteKind = "closing"
	// NoteRecovery is reconstructed by Baton from the last checkpoint, if any.
	NoteRecovery NoteKind = "recovery"
	// NoteAmendment is the operator's replacement for a parked note.
	NoteAmendment NoteKind = "amendment"
)

// Note is a stored note.
type Note struct {
	Kind       NoteKind  `json:"kind"`
	Agent      Name      `json:"agent"`
	Generation int       `json:"generation"`
	At         time.Time `json:"at"`
	// Text is the note as UTF-8 with plain line ends.
	Text string `json:"text"`
	// Original holds the bytes that were handed in, where they differ from Text.
	Original []byte `json:"original,omitempty"`
	// NextStep is what --next gave, else what Text gives; it may be empty.
	NextStep string `json:"next_step,omitempty"`
	// Cause is why the session ended, for a recovery note.
	Cause string `json:"cause,omitempty"`
	// CheckpointAt is when the Text of a recovery note was written.
	CheckpointAt time.Time `json:"checkpoint_at,omitzero"`
	Evidence     *Evidence `json:"evidence,omitempty"`
	// OnlyChange means that the note's own file is all that its generation changed.
	OnlyChange bool `json:"only_change,omitempty"`
}

// CarriedID names a carried item, such as c3, or a message of the user, such as u4k2x7a.
type CarriedID string

// Carried is a goal, constraint, decision, rejected approach or trap that goes
// down the whole chain of generations until it is withdrawn.
type Carried struct {
	ID      CarriedID `json:"id"`
	Meaning Meaning   `json:"meaning"`
	Text    string    `json:"text"`
	Why     string    `json:"why,omitempty"`
	// Agent and Generation say where it came from.
	Agent       Name `json:"agent"`
	Generation  int  `json:"generation"`
	WithdrawnBy Name `json:"withdrawn_by,omitempty"`
}

// Brief is what a successor reads.
type Brief struct {
	Agent Name `json:"agent"`
	// Generation is that of the session which the brief is for.
	Generation int `json:"generation"`
	// MustAccept means that the reader can do nothing until it accepts.
	MustAccept bool `json:"must_accept"`
	// Note is nil for an agent that has none yet.
	Note *Note `json:"note,omitempty"`
	// Carried leaves out what was withdrawn.
	Carried []Carried `json:"carried,omitempty"`
	// Omitted counts the oldest items, and the claims and tasks, that were left out for size.
	Omitted int `json:"omitted,omitempty"`
	// FirstPrompt is the goal that the agent was started with.
	FirstPrompt string `json:"first_prompt,omitempty"`
	// Record is shown only to the agent, its successors and the operator.
	Record Record `json:"record,omitzero"`
	// Transcript is the client's own, of the session that wrote or left the note.
	Transcript string  `json:"transcript,omitempty"`
	Drift      *Drift  `json:"drift,omitempty"`
	Claims     []Claim `json:"claims,omitempty"`
	Worktree   string  `json:"worktree,omitempty"`
	Unread     int     `json:"unread"`
	// Tasks are the agent's own and the open ones.
	Tasks []Task `json:"tasks,omitempty"`
}
