package install

import (
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

// hookGroup and hookHandler are the shape that the clients share.
type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookHandler `json:"hooks"`
}

type hookHandler struct {
	Type        string `json:"type"`
	Command     string `json:"command"`
	Timeout     int64  `json:"timeout,omitempty"`
	AsyncRewake bool   `json:"asyncRewake,omitempty"`
}

// hookEntry is one handler with its place in the file.
type hookEntry struct {
	event, matcher string
	handler        hookHandler
	extra          bool
}

// HookEntries spells the client's subscriptions. Its timeouts count in units.
func (e Environment) HookEntries(kind proto.ClientKind, subscriptions []Subscription, unit time.Duration) []hookEntry {
	var entries []hookEntry
	for _, subscription := range subscriptions {
		arguments := "hook " + string(kind)
		if subscription.Wake {
			arguments += " --wake"
		}
		entries = append(entries, hookEntry{subscription.Event, subscription.Matcher, hookHandler{
			Type: "command", Command: ShellCommand(e.ClientLink(), arguments),
			Timeout: int64(subscription.Timeout / unit), AsyncRewake: subscription.Wake,
		}, subscription.Extra})
	}
	return entries
}

// IsOurHook knows a command that init wrote.
func IsOurHook(command string) bool { return strings.Contains(command, fallback+"hook ") }

// setHooks makes Baton's entries exactly the wanted ones. Those that are right
// stay where they are, because a client may tie its trust to an entry's position.
// Lenient takes any matcher, and does without the extra entries.
func setHooks(root *JSONNode, wanted []hookEntry, lenient bool) error {
	missing := slices.Clone(wanted)
	var stale []*JSONNode
	if events := root.Find("hooks"); events != nil {
		names := membersOf(events.value)
		for i, event := range events.Children() {
			for _, group := range event.Children() {
				for _, handler := range group.Find("hooks").Children() {
					at := slices.IndexFunc(missing, func(e hookEntry) bool {
						return e.event == names[i].name && (lenient || e.matcher == group.Find("matcher").Text()) && holds(handler.value, e.handler)
					})
					if at >= 0 {
						missing = slices.Delete(missing, at, at+1)
					} else if IsOurHook(handler.Find("command").Text()) {
						stale = append(stale, handler)
					}
				}
			}
		}
	}
	for _, handler := range stale {
		if len(handler.parent.Children()) == 1 {
			handler = handler.parent.parent
		}
		handler.Remove()
	}
	for _, e := range missing {
		if lenient && e.extra {
			continue
		}
		groups, err := root.Reach('[', "hooks", e.event)
		if err != nil {
			return err
		}
		if err := AddJSON(groups, "", hookGroup{e.matcher, []hookHandler{e.handler}}); err != nil {
			return err
		}
	}
	return nil
}

// HooksStep keeps Baton's hooks in a settings file.
func HooksStep(kind proto.ClientKind, file string, wanted []hookEntry) Step {
	step := JSONStep(string(kind)+" hooks", file, 0o600,
		func(root *JSONNode) error { return setHooks(root, wanted, false) },
		func(root *JSONNode) error { return setHooks(root, nil, false) })
	step.present = editJSON(func(root *JSONNode) error { return setHooks(root, wanted, true) })
	return step
}

// Subscription is one entry in a client's hook settings.
type Subscription struct {
	Event   string
	Matcher string // empty for every tool or source
	Timeout time.Duration
	// Wake marks an entry that the client runs in the background, to be woken by.
	Wake bool
	// Extra marks one that only tells the activity, so that a set-up without it still guards.
	Extra bool
}

// The times that a client gives a hook.
const (
	// QuickHook only asks the broker, and gives up far sooner by itself.
	QuickHook = 15 * time.Second
	// SlowHook waits while the broker starts, or reads the worktree.
	SlowHook = 60 * time.Second
)

// SessionTools matches those of Baton's tools, listed under a prefix, that a subagent may not use freely.
func SessionTools(prefix string) string {
	return prefix + strings.Join([]string{"inbox", "join", "handover", "brief", "send"}, "|"+prefix)
}
