package setup

import (
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/cmd/internal/hook"
	"github.com/baton/baton/proto"
)

// hookGroup and hookHandler are the shape that all three clients share.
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
}

// hookEntries spells the client's subscriptions. Its timeouts count in units.
func (s site) hookEntries(kind proto.ClientKind, unit time.Duration) []hookEntry {
	var entries []hookEntry
	for _, subscription := range hook.Subscriptions(kind) {
		arguments := "hook " + string(kind)
		if subscription.Wake {
			arguments += " --wake"
		}
		entries = append(entries, hookEntry{subscription.Event, subscription.Matcher, hookHandler{
			Type: "command", Command: invocation(s.clientLink(), arguments),
			Timeout: int64(subscription.Timeout / unit), AsyncRewake: subscription.Wake,
		}})
	}
	return entries
}

func isOurHook(command string) bool { return strings.Contains(command, fallback+"hook ") }

// setHooks makes Baton's entries exactly the wanted ones. Those that are right
// stay where they are, because Codex ties its trust to an entry's position.
func setHooks(root *node, wanted []hookEntry) error {
	missing := slices.Clone(wanted)
	var stale []*node
	if events := root.find("hooks"); events != nil {
		names := entriesOf(events.value)
		for i, event := range events.children() {
			for _, group := range event.children() {
				for _, handler := range group.find("hooks").children() {
					at := slices.IndexFunc(missing, func(e hookEntry) bool {
						return e.event == names[i].name && e.matcher == group.find("matcher").text() && holds(handler.value, e.handler)
					})
					if at >= 0 {
						missing = slices.Delete(missing, at, at+1)
					} else if isOurHook(handler.find("command").text()) {
						stale = append(stale, handler)
					}
				}
			}
		}
	}
	for _, handler := range stale {
		if len(handler.parent.children()) == 1 {
			handler = handler.parent.parent
		}
		handler.remove()
	}
	for _, e := range missing {
		groups, err := root.reach('[', "hooks", e.event)
		if err != nil {
			return err
		}
		if err := add(groups, "", hookGroup{e.matcher, []hookHandler{e.handler}}); err != nil {
			return err
		}
	}
	return nil
}

func hooksStep(kind proto.ClientKind, file string, wanted []hookEntry) step {
	return jsonStep(string(kind)+" hooks", file, 0o600,
		func(root *node) error { return setHooks(root, wanted) },
		func(root *node) error { return setHooks(root, nil) })
}
