package broker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// moment is when a change is judged.
type moment int

const (
	asking moment = iota
	editing
	committing
)

func (c *call) check(request proto.EditRequest) (proto.EditReply, error) {
	c.freshen()
	edit, err := c.examine(request, asking)
	if err != nil {
		return proto.EditReply{}, err
	}
	c.touch()
	return query(c.Broker, func(v state.View) (proto.EditReply, error) { return v.Check(c.who, edit) })
}

func (c *call) edit(request proto.EditRequest) (proto.EditReply, error) {
	return c.enforce(request, editing, (*state.Tx).Edit)
}

func (c *call) commit(request proto.EditRequest) (proto.EditReply, error) {
	return c.enforce(request, committing, (*state.Tx).Commit)
}

// enforce judges a change. When the journal cannot be written nothing is granted,
// but the last known claims still hold.
func (c *call) enforce(request proto.EditRequest, at moment, judge func(*state.Tx, state.Who, state.Edit) (proto.EditReply, error)) (proto.EditReply, error) {
	edit, err := c.examine(request, at)
	if err != nil || edit.Empty() {
		return proto.EditReply{}, err
	}
	if _, err = c.ledger.position(); err == nil {
		ctx := c.ctx
		if c.store.Cluster != nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, freshWithin)
			defer cancel()
		}
		var reply proto.EditReply
		reply, err = decideWithin(ctx, c, &job{}, func(tx *state.Tx) (proto.EditReply, error) { return judge(tx, c.who, edit) })
		if err == nil || proto.AsError(err).Code.ExitCode() != 1 || c.ctx.Err() != nil {
			return reply, err
		}
	}
	// A caller with no session is asked about claims only, as the operator is.
	asker := state.Who{Operator: c.who.Session == "", Session: c.who.Session}
	reply, refusal := query(c.Broker, func(v state.View) (proto.EditReply, error) { return v.Check(asker, edit) })
	if refusal != nil && c.who.Operator {
		reply.Warnings, refusal = []string{refusal.Error()}, nil
	}
	reply.Warnings = append(reply.Warnings, "Baton judged this by the last known claims, and recorded nothing: "+err.Error())
	return reply, refusal
}

// examine gathers the facts of a change. It parses a file or asks git only where a claim calls for it.
func (c *call) examine(request proto.EditRequest, at moment) (state.Edit, error) {
	var edit state.Edit
	if at == asking && len(request.Changes)+len(request.Trees) == 0 {
		return edit, proto.Errorf(proto.CodeInvalid, "no path was given").WithHint("Name a file:  baton check src/auth/token.go")
	}
	enter := func(tree project.Tree) {
		if !isRemote(c.caller) && !slices.ContainsFunc(edit.Places, func(p state.Place) bool { return p.Root == tree.Root }) {
			edit.Places = append(edit.Places, c.placeOf(tree))
		}
	}
	for _, dir := range request.Trees {
		if folder, ok := c.locate(dir, true); ok {
			enter(folder.tree)
		}
	}
	for _, change := range request.Changes {
		var touch state.Touch
		if path, symbol, ok := strings.Cut(change.Path, "::"); ok && at == asking {
			change.Path, touch.BySymbol, touch.Symbols = path, true, []string{strings.ReplaceAll(symbol, "::", ".")}
		}
		file, ok := c.locate(change.Path, at != committing && !change.Link)
		if !ok || change.Path == "" {
			if at == asking {
				return edit, outside(change.Path)
			}
			if change.Link {
				request.Removals = append(request.Removals, change.Path)
			}
			continue
		}
		if _, err := os.Lstat(file.absolute()); at == asking && err != nil && strings.Contains(file.path, "*") {
			return edit, proto.Errorf(proto.CodeInvalid, "%s is a glob, and only files and directories can be checked", proto.OneLine(change.Path, 200)).
				WithHint("Name the files, or the directory that holds them.")
		}
		if at == asking {
			if err := misspelt(file, change.Path); err != nil {
				return edit, err
			}
		}
		enter(file.tree)
		touch.Path, touch.Resolution = file.path, change.Resolution && at == committing
		if at != committing && file.isDir() {
			touch.Path += "/"
		}
		edit.Touches = append(edit.Touches, c.refine(touch, file, change, at))
	}
	if !isRemote(c.caller) {
		if tree, ok := c.treeOf(c.dir()); ok {
			edit.Standing = state.Place{Root: tree.Root, AddedAt: git.AddedAt(tree)}
		}
		edit.Damage = c.damage(request, enter)
	}
	return edit, nil
}

func (c *call) refine(touch state.Touch, file located, change proto.Change, at moment) state.Touch {
	self := c.session().Agent
	meets := func(which func(proto.Claim) bool) (met bool) {
		c.read(func(v state.View) {
			met = slices.ContainsFunc(v.Covering(touch), func(conflict proto.Conflict) bool { return which(conflict.Claim) })
		})
		return met
	}
	if !touch.BySymbol && meets(func(claim proto.Claim) bool { _, symbol, _ := claims.Split(claim.Zone); return symbol != "" }) {
		touch.Symbols, touch.BySymbol = changedSymbols(file, change)
	}
	if !meets(func(claim proto.Claim) bool { return claim.Mode == proto.Hard && claim.Agent != self }) {
		return touch
	}
	if at == committing {
		touch.ChangedAt = changedAt(file.absolute())
		return touch
	}
	// If git cannot say, the claim stands.
	ignored, _ := git.Ignored(c.ctx, file.tree.Root, []string{touch.Path})
	touch.Ignored = len(ignored) > 0
	if !touch.Ignored && !file.isDir() {
		unmerged, _ := git.Run(c.ctx, file.tree.Root, "ls-files", "--unmerged", "--", file.path)
		touch.Resolution = unmerged != ""
	}
	return touch
}

// changedAt is the time of a file's last change, which a rename or a restored mtime cannot hide.
func changedAt(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}

// changedSymbols works out what a change does, or reports that it cannot.
func changedSymbols(file located, change proto.Change) (names []string, known bool) {
	if change.After == nil && len(change.Replace) == 0 {
		return nil, false
	}
	if change.Before == nil {
		content, err := os.ReadFile(file.absolute())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, false
		}
		change.Before = new(string(content))
	}
	// Clients match and write text without regard to the file's line ends.
	plain := strings.NewReplacer("\r\n", "\n").Replace
	before := plain(*change.Before)
	after := before
	if change.After != nil {
		after = plain(*change.After)
	}
	for _, replacement := range change.Replace {
		old := plain(replacement.Old)
		if n := strings.Count(after, old); old == "" || n == 0 || n > 1 && !replacement.All {
			return nil, false
		}
		after = strings.ReplaceAll(after, old, plain(replacement.New))
	}
	names, err := symbols.Changed(file.path, []byte(before), []byte(after))
	return names, err == nil
}
