package web

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/note"
)

// How much of a long list the page gets. The commands show the rest.
const (
	mostClaims  = 500
	mostEntries = 200
	mostLinks   = 6
	mostChains  = 20
)

// view is all that the page shows, but for the radar.
type view struct {
	Project string       `json:"project"`
	Root    string       `json:"root"`
	Status  proto.Status `json:"status"`
	// MoreClaims means that Status has only the first of them.
	MoreClaims bool `json:"more_claims"`
	// Letters are the recent ones, after all that the operator still has open.
	Letters   []proto.Letter       `json:"letters"`
	Launchers []proto.LauncherName `json:"launchers"`
	LandCheck string               `json:"land_check"`
	Chains    []chain              `json:"chains"`
	Journal   []logLine            `json:"journal"`
}

// chain is the last few generations of an agent that has been handed over.
type chain struct {
	Agent proto.Name  `json:"agent"`
	Links []chainLink `json:"links"`
	// NextStep is that of the newest note that has one.
	NextStep string `json:"next_step,omitempty"`
}

type chainLink struct {
	Generation int `json:"generation"`
	// Outcome is empty for a session that is at work.
	Outcome string `json:"outcome,omitempty"`
}

// logLine is one event of the journal, in words.
type logLine struct {
	At    time.Time       `json:"at"`
	Kind  proto.EventKind `json:"kind"`
	Agent proto.Name      `json:"agent,omitempty"`
	Text  string          `json:"text"`
}

// viewer builds one view after another, and asks only for what is new.
type viewer struct {
	operator *client.Client
	dataDir  string
	root     string
	letters  []proto.Letter
	seq      uint64
	journal  []logLine
	chains   map[proto.Name]chain
}

func (v *viewer) view(ctx context.Context, status proto.Status) (view, error) {
	if v.chains == nil {
		v.chains = map[proto.Name]chain{}
		v.seq = status.Broker.Seq - min(status.Broker.Seq, 2*mostEntries)
		trees, err := client.Call(ctx, v.operator, proto.OpWorktreeList, proto.None{})
		if err != nil {
			return view{}, err
		}
		if i := slices.IndexFunc(trees.Worktrees, func(tree proto.Worktree) bool { return tree.Main }); i >= 0 {
			v.root = trees.Worktrees[i].Path
		}
	}
	if v.seq != status.Broker.Seq {
		if err := cmp.Or(v.readJournal(ctx, status.Broker.Seq), v.readMail(ctx)); err != nil {
			return view{}, err
		}
	}
	clients.AddContextUse(&status)
	settings, _ := config.Load(v.dataDir) // The status tells of a faulty file.
	next := view{
		Root: v.root, Status: status, Journal: v.journal, Letters: v.letters,
		Launchers: settings.LauncherNames(clients.Kinds()), LandCheck: settings.LandCheck,
		MoreClaims: status.NextClaims != 0 || len(status.Claims) > mostClaims,
	}
	if v.root != "" {
		next.Project = filepath.Base(v.root)
	}
	next.Status.Claims = status.Claims[:min(len(status.Claims), mostClaims)]
	var err error
	next.Chains, err = v.readChains(ctx, status)
	return next, err
}

func (v *viewer) readMail(ctx context.Context) error {
	recent, err := client.Call(ctx, v.operator, proto.OpLetters, proto.LettersRequest{})
	if err != nil {
		return err
	}
	var older []proto.Letter
	for page, after := (proto.InboxReply{More: true}), proto.MessageID(""); page.More; {
		if page, err = client.Call(ctx, v.operator, proto.OpInbox, proto.InboxRequest{After: after}); err != nil {
			return err
		}
		for _, mail := range page.Messages {
			if after = mail.ID; !slices.ContainsFunc(recent.Messages, func(letter proto.Letter) bool { return letter.ID == mail.ID }) {
				older = append(older, proto.Letter{Message: mail.Message, Deliveries: []proto.Delivery{{Agent: proto.Operator, State: proto.Queued}}})
			}
		}
	}
	v.letters = slices.Concat(older, recent.Messages)
	for i, letter := range v.letters {
		if letter.Kind == proto.KindNotice {
			v.letters[i].Body = note.Relative(letter.Body, v.root)
		}
	}
	return nil
}

func (v *viewer) readJournal(ctx context.Context, upTo uint64) error {
	for more := v.seq < upTo; more; {
		page, err := client.Call(ctx, v.operator, proto.OpLog, proto.LogRequest{After: v.seq})
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			if event.Kind.Within("note") || event.Kind == proto.SessionStarted || event.Kind == proto.SessionEnded {
				delete(v.chains, event.Agent)
			}
			if event.Worktree != nil && event.Worktree.Path == v.root {
				event.Worktree.Path = "the main checkout"
			}
			if text := event.Text; text != "" {
				v.journal = append(v.journal, logLine{At: event.At, Kind: event.Kind, Agent: event.Agent, Text: note.Relative(text, v.root)})
			}
		}
		v.seq, v.journal = page.Seq, last(v.journal, mostEntries)
		more = page.More && v.seq < upTo
	}
	return nil
}

// readChains puts pending handovers first, then the agents that were active last.
func (v *viewer) readChains(ctx context.Context, status proto.Status) ([]chain, error) {
	pending := map[proto.Name]bool{}
	for _, handover := range status.Handovers {
		pending[handover.Agent] = true
	}
	var waiting, others []proto.AgentStatus
	for _, agent := range status.Agents {
		if pending[agent.Name] {
			waiting = append(waiting, agent)
		} else if agent.Generation > 1 || agent.State == proto.AgentEnded {
			others = append(others, agent)
		}
	}
	slices.SortStableFunc(others, func(a, b proto.AgentStatus) int { return b.ActiveAt.Compare(a.ActiveAt) })
	var chains []chain
	for _, agent := range append(waiting, others[:min(len(others), mostChains)]...) {
		if _, known := v.chains[agent.Name]; !known {
			request := proto.HistoryRequest{Agent: agent.Name, After: max(agent.Generation-mostLinks, 0)}
			history, err := client.Call(ctx, v.operator, proto.OpHistory, request)
			if err != nil {
				return nil, err
			}
			v.chains[agent.Name] = chainOf(history)
		}
		chains = append(chains, v.chains[agent.Name])
	}
	return chains, nil
}

func chainOf(history proto.HistoryReply) chain {
	c := chain{Agent: history.Agent}
	for _, generation := range history.Generations {
		c.Links = append(c.Links, chainLink{Generation: generation.Generation, Outcome: generation.End.Words()})
		for _, stored := range generation.Notes {
			if stored.NextStep != "" {
				c.NextStep = stored.NextStep
			}
		}
	}
	return c
}

func last[Item any](items []Item, most int) []Item { return items[max(len(items)-most, 0):] }
