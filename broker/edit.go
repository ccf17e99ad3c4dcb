package broker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/claims"
	"github.com/baton/baton/claims/symbols"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// editPhase is when a change is judged.
type editPhase int

const (
	asking editPhase = iota
	editing
	committing
)

func (c *call) check(request proto.EditRequest) (proto.EditReply, error) {
	c.syncCluster()
	edit, err := c.examine(request, asking)
	if err != nil {
		return proto.EditReply{}, err
	}
	c.touch()
	return query(c.services, func(v state.View) (proto.EditReply, error) { return v.Check(c.who, edit) })
}

func (c *call) edit(request proto.EditRequest) (proto.EditReply, error) {
	return c.enforce(request, editing, (*state.Tx).Edit)
}

func (c *call) commit(request proto.EditRequest) (proto.EditReply, error) {
	return c.enforce(request, committing, (*state.Tx).Commit)
}

// enforce judges a change. When the journal cannot be written nothing is granted,
// but the last known claims still hold.
func (c *call) enforce(request proto.EditRequest, at editPhase, judge func(*state.Tx, state.Who, state.Edit) (proto.EditReply, error)) (proto.EditReply, error) {
	edit, err := c.examine(request, at)
	if err != nil || edit.Empty() {
		return proto.EditReply{}, err
	}
	if _, err = c.loop.Position(); err == nil {
		ctx := c.ctx
		if c.loop.Clustered() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, freshWithin)
			defer cancel()
		}
		var reply proto.EditReply
		reply, err = decideWithin(ctx, c, &commit.Job{}, func(tx *state.Tx) (proto.EditReply, error) { return judge(tx, c.who, edit) })
		if err == nil || proto.IsRefusal(err) || proto.HasCode(err, proto.CodeLimit) || c.ctx.Err() != nil {
			return reply, err
		}
	}
	// A caller with no session is asked about claims only, as the operator is.
	asker := state.Who{Operator: c.who.Session == "", Session: c.who.Session}
	reply, refusal := query(c.services, func(v state.View) (proto.EditReply, error) { return v.Check(asker, edit) })
	if refusal != nil && c.who.Operator {
		reply.Warnings, refusal = []string{refusal.Error()}, nil
	}
	reply.Warnings = append(reply.Warnings, "Baton judged this by the last known claims, and recorded nothing: "+err.Error())
	return reply, refusal
}

// editFacts gathers the facts of one change. It parses a file or asks git only
// where a claim calls for it, and then once for all the paths of a worktree.
type editFacts struct {
	*call
	at   editPhase
	self proto.Session
	edit state.Edit
	// contested holds, by worktree, the touches that meet another's hard claim.
	contested map[string][]int
	written   []writtenFile
}

func (c *call) examine(request proto.EditRequest, at editPhase) (state.Edit, error) {
	x := editFacts{call: c, at: at, self: c.session(), contested: map[string][]int{}}
	if at == asking && len(request.Changes)+len(request.Trees) == 0 {
		return x.edit, proto.Errorf(proto.CodeInvalid, "no path was given").WithHint("Name a file:  baton check src/auth/token.go")
	}
	if err := c.checkHome(x.self, request); err != nil {
		return x.edit, err
	}
	for _, dir := range request.Trees {
		if folder, ok := c.locate(dir, true); ok {
			x.enter(folder.tree)
		}
	}
	for _, change := range request.Changes {
		inside, err := x.addChange(change)
		if err != nil {
			return x.edit, err
		}
		if !inside && change.Link {
			request.Removals = append(request.Removals, change.Path)
		}
	}
	if !server.IsRemote(c.caller) {
		if tree, ok := c.treeOf(c.dir()); ok {
			x.edit.Current = state.TreeFacts{Root: tree.Root, AddedAt: git.AddedAt(tree)}
		}
		x.edit.Damage = c.damage(request, x.enter)
		for _, commit := range request.Commits {
			x.addCommit(commit)
		}
	}
	for root, touches := range x.contested {
		x.askGit(root, touches)
	}
	x.edit.Shared = c.compareWritten(x.written)
	return x.edit, nil
}

func (x *editFacts) enter(tree project.Tree) {
	if !server.IsRemote(x.caller) && !slices.ContainsFunc(x.edit.Places, func(p state.TreeFacts) bool { return p.Root == tree.Root }) {
		x.edit.Places = append(x.edit.Places, x.placeOf(tree))
	}
}

func (x *editFacts) addChange(change proto.Change) (inside bool, err error) {
	var touch state.Touch
	if path, symbol, ok := strings.Cut(change.Path, "::"); ok && x.at == asking {
		change.Path, touch.BySymbol, touch.Symbols = path, true, []string{strings.ReplaceAll(symbol, "::", ".")}
	}
	file, ok := x.locate(change.Path, x.at != committing && !change.Link)
	switch {
	case (!ok || change.Path == "") && x.at == asking:
		return false, outside(change.Path)
	case !ok || change.Path == "":
		return false, nil
	case x.at == asking:
		if _, err := os.Lstat(file.absolute()); err != nil && strings.Contains(file.path, "*") {
			return false, proto.Errorf(proto.CodeInvalid, "%s is a glob, and only files and directories can be checked", display.OneLine(change.Path, 200)).
				WithHint("Name the files, or the directory that holds them.")
		}
		if err := misspelt(file, change.Path); err != nil {
			return false, err
		}
	}
	x.enter(file.tree)
	touch.Path, touch.Committed = file.path, x.at == committing
	touch.Resolution = change.Resolution && touch.Committed
	if !touch.Committed && file.isDir() {
		touch.Path += "/"
	}
	x.addTouch(touch, file, func() proto.Change { return change })
	if x.at == editing && !x.offline && !server.IsRemote(x.caller) && !strings.HasSuffix(touch.Path, "/") {
		x.written = append(x.written, writtenFile{file, change})
	}
	return true, nil
}

// addTouch calls content only if a symbol of the file is claimed.
func (x *editFacts) addTouch(touch state.Touch, file resolvedPath, content func() proto.Change) {
	meets := func(which func(proto.Claim) bool) (met bool) {
		x.read(func(v state.View) {
			met = slices.ContainsFunc(v.Covering(touch), func(conflict proto.Conflict) bool { return which(conflict.Claim) })
		})
		return met
	}
	var claimed []string
	meets(func(claim proto.Claim) bool {
		if _, symbol, _ := claims.Split(claim.Zone); symbol != "" {
			claimed = append(claimed, symbol)
		}
		return false
	})
	if !touch.BySymbol && len(claimed) > 0 {
		touch.Symbols, touch.BySymbol = changedSymbols(file, content(), claimed)
	}
	switch {
	case !meets(func(claim proto.Claim) bool { return claim.Mode == proto.Hard && claim.Agent != x.self.Agent }):
	case !touch.Committed:
		x.contested[file.tree.Root] = append(x.contested[file.tree.Root], len(x.edit.Touches))
	default:
		if _, err := os.Lstat(file.absolute()); err == nil {
			touch.ChangedAt = git.ChangedAt(file.absolute())
		}
	}
	x.edit.Touches = append(x.edit.Touches, touch)
}

// askGit finds the files that are ignored or in conflict. If git cannot say, the claim stands.
func (x *editFacts) askGit(root string, touches []int) {
	var paths []string
	for _, i := range touches {
		paths = append(paths, x.edit.Touches[i].Path)
	}
	conflicts := make(chan []string, 1)
	go func() { conflicts <- git.InConflict(x.ctx, root) }()
	ignored, _ := git.Ignored(x.ctx, root, paths)
	slices.Sort(ignored)
	unmerged := <-conflicts
	for _, i := range touches {
		touch := &x.edit.Touches[i]
		_, touch.Ignored = slices.BinarySearch(ignored, touch.Path)
		_, touch.Resolution = slices.BinarySearch(unmerged, touch.Path)
	}
}

// addCommit covers a commit that the guard may not see.
func (x *editFacts) addCommit(commit proto.CommitUse) {
	folder, ok := x.locate(commit.Dir, true)
	var contestable bool
	if x.read(func(v state.View) { contestable = len(v.OthersHardClaims(x.self.Agent, 1)) > 0 }); !ok || !contestable {
		return
	}
	files, _ := git.WouldCommit(x.ctx, folder.tree.Root, commit) // Then the commit fails too.
	for _, staged := range files {
		file := resolvedPath{folder.tree, staged.Path}
		x.addTouch(state.Touch{Path: staged.Path, Committed: true, Resolution: staged.Resolution}, file, func() proto.Change {
			before, after, err := staged.Contents(x.ctx, folder.tree.Root)
			if err != nil || after == nil {
				return proto.Change{}
			}
			return proto.Change{Before: new(string(before)), After: new(string(after))}
		})
	}
}

// changedSymbols works out what a change does, or reports that it cannot.
func changedSymbols(file resolvedPath, change proto.Change, claimed []string) (names []string, known bool) {
	before, after, known := contents(file, change)
	if !known {
		return nil, false
	}
	names, err := symbols.Changed(file.path, []byte(before), []byte(after), claimed...)
	return names, err == nil
}

// contents gives a file before and after a change, with plain line ends, if the change tells that.
func contents(file resolvedPath, change proto.Change) (before, after string, known bool) {
	if change.After == nil && len(change.Replace) == 0 {
		return "", "", false
	}
	if change.Before == nil {
		content, err := os.ReadFile(file.absolute())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", "", false
		}
		change.Before = new(string(content))
	}
	// Clients match and write text without regard to the file's line ends.
	plain := strings.NewReplacer("\r\n", "\n").Replace
	before = plain(*change.Before)
	after = before
	if change.After != nil {
		after = plain(*change.After)
	}
	for _, replacement := range change.Replace {
		old := plain(replacement.Old)
		if n := strings.Count(after, old); old == "" || n == 0 || n > 1 && !replacement.All {
			return "", "", false
		}
		after = strings.ReplaceAll(after, old, plain(replacement.New))
	}
	return before, after, true
}
