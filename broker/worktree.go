package broker

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// home is the main checkout, or the git folder of a repository that has none.
func (s *services) home() string {
	if filepath.Base(s.folder.CommonDir) == ".git" {
		return filepath.Dir(s.folder.CommonDir)
	}
	if s.folder.GitDir == s.folder.CommonDir && s.folder.Root != "" {
		return s.folder.Root
	}
	return s.folder.CommonDir
}

// worktreePath is where the worktree of a name goes.
func (s *services) worktreePath(name proto.Name) (string, error) {
	folder := s.settings.now().WorktreeDir
	if base := s.home(); !filepath.IsAbs(folder) {
		if base == s.folder.CommonDir {
			base = filepath.Dir(base)
		}
		folder = filepath.Join(base, folder)
	}
	return project.Resolve(filepath.Join(folder, string(name)))
}

// madeAs is the name for which Baton puts a worktree at root, or "".
func (s *services) madeAs(root string) proto.Name {
	name := proto.Name(filepath.Base(root))
	if path, err := s.worktreePath(name); err != nil || path != root {
		return ""
	}
	return name
}

func (c *call) newWorktree(request proto.NewWorktreeRequest) (proto.NewWorktreeReply, error) {
	err := cmp.Or(c.localOnly("make a worktree"), c.precheck(func(v state.View) error {
		if c.who.Operator {
			return nil
		}
		return v.Working(c.who)
	}))
	if err != nil {
		return proto.NewWorktreeReply{}, err
	}
	if request.Name = cmp.Or(request.Name, c.session().Agent); request.Name == "" {
		return proto.NewWorktreeReply{}, proto.Errorf(proto.CodeInvalid, "the worktree needs a name").WithHint("For example:  baton worktree new auth")
	}
	reply, err := c.makeWorktree(request)
	if err != nil {
		return reply, err
	}
	// A tree that is named for another is made for that other.
	if strings.EqualFold(string(request.Name), string(c.session().Agent)) || !c.who.Operator && !c.writesAnywhere() {
		tree, _ := c.treeOf(reply.Path)
		place := c.placeOf(tree)
		if _, err := c.decideNoReply(func(tx *state.Tx) error { return tx.MoveIn(c.who, place) }); err != nil {
			return reply, err
		}
	} else if !c.who.Operator && !reply.Existed {
		if _, err := c.decideNoReply(func(tx *state.Tx) error { return tx.Made(c.who, c.madeAs(reply.Path)) }); err != nil {
			return reply, err
		}
	}
	c.read(func(v state.View) { reply.Writer = v.Writer(reply.Path).Writer })
	return reply, nil
}

func (c *call) writesAnywhere() (writes bool) {
	session := c.session()
	c.read(func(v state.View) { writes = v.Writer(session.Worktree).Writer == session.Agent })
	return writes
}

// makeWorktree makes the worktree of a name, unless it is there already.
func (c *call) makeWorktree(request proto.NewWorktreeRequest) (reply proto.NewWorktreeReply, err error) {
	name, err := proto.ParseName(string(request.Name))
	if err != nil {
		return reply, err
	}
	reply.Host, reply.Branch = c.folder.host, state.BranchPrefix+string(name)
	if reply.Path, err = c.worktreePath(name); err != nil {
		return reply, err
	}
	if err := c.addWorktree(&reply, request.From); err != nil {
		return reply, err
	}
	c.lockTree(reply.Path)
	owner := cmp.Or(request.For, name)
	reply.Port, reply.Env = c.portOf(reply.Path), c.treeEnv(reply.Path, owner)
	return reply, c.setUp(reply.Path, owner, request.Env)
}

func (c *call) addWorktree(reply *proto.NewWorktreeReply, start string) error {
	c.effects.worktrees.Lock()
	defer c.effects.worktrees.Unlock()
	trees, err := git.List(c.ctx, c.home())
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return t.Root == reply.Path }); at >= 0 {
		reply.Branch, reply.Existed = trees[at].Branch, true
		if !git.Intact(reply.Path) {
			return git.Rebuild(c.ctx, c.folder.Tree, reply.Path, trees[at].Branch, trees[at].Head)
		}
		return nil
	}
	if err := c.excludeFromGit(reply.Path); err != nil {
		return err
	}
	// Once begun it is seen through, or git would leave half a worktree.
	reply.Copied, err = git.Add(context.WithoutCancel(c.ctx), cmp.Or(c.callerTree().Root, c.home()), reply.Path, reply.Branch, start)
	return err
}

// excludeFromGit keeps a worktree that lies inside another out of that one's git status.
func (s *services) excludeFromGit(root string) error {
	parent, ok := s.treeOf(filepath.Dir(root))
	if !ok {
		return nil
	}
	inside, _ := filepath.Rel(parent.Root, filepath.Dir(root))
	if inside == "." {
		inside = filepath.Base(root)
	}
	// Some clients refuse to read what this file excludes. They trim its lines, so they take the
	// second for an exception, while for git it is a pattern that matches nothing.
	return cmp.Or(git.Exclude(s.folder.CommonDir, "/"+inside+"/"), git.Exclude(s.folder.CommonDir, " !/"+inside+"/"))
}

func (c *call) listWorktrees(proto.None) (proto.WorktreesReply, error) {
	trees, err := git.List(c.ctx, c.home())
	if err != nil {
		return proto.WorktreesReply{}, err
	}
	return answerFromState(c, func(v state.View) (proto.WorktreesReply, error) {
		reply := proto.WorktreesReply{Worktrees: []proto.Worktree{}}
		for _, tree := range trees {
			entry := v.Writer(tree.Root)
			entry.Branch, entry.Main = tree.Branch, tree.Main
			reply.Worktrees = append(reply.Worktrees, entry)
		}
		return reply, nil
	})
}

// namedWorktree finds a worktree by its name, its branch, or a path. No name means the caller's own.
func (c *call) namedWorktree(typed string) (git.Worktree, error) {
	trees, err := git.List(c.ctx, c.home())
	if err != nil {
		return git.Worktree{}, err
	}
	var roots []string
	if name, err := proto.ParseName(typed); err == nil {
		if root, err := c.worktreePath(name); err == nil {
			roots = append(roots, root)
		}
	}
	path := typed
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir(), path)
	}
	if resolved, err := project.Resolve(path); err == nil {
		roots = append(roots, resolved)
	}
	if typed == "" || typed == "." {
		roots = append(roots, c.callerTree().Root)
	}
	for _, root := range roots {
		if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return t.Root == root }); at >= 0 {
			return trees[at], nil
		}
	}
	if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return typed != "" && t.Branch == typed }); at >= 0 {
		return trees[at], nil
	}
	return git.Worktree{}, proto.Errorf(proto.CodeNotFound, "there is no worktree %q", display.OneLine(typed, 200)).
		WithHint("Give its name or its path, as listed by:  baton worktree list")
}

func (c *call) takeWorktree(request proto.WorktreeRequest) (proto.Worktree, error) {
	tree, err := c.namedWorktree(request.Path)
	if err != nil {
		return proto.Worktree{}, err
	}
	place := state.TreeFacts{Root: tree.Root, Head: tree.Head}
	return decide(c, func(tx *state.Tx) (proto.Worktree, error) { return tx.GiveTree(c.who, request.Agent, place) })
}

// lockTree keeps a worktree that Baton made locked for as long as it has a writer,
// so that git declines to remove it.
func (s *services) lockTree(root string) {
	var writer proto.Name
	s.read(func(v state.View) { writer = v.Writer(root).Writer })
	locked := writer != "" && writer != proto.Baton
	if root == s.home() || locked && s.madeAs(root) == "" {
		return
	}
	if tree, ok := git.FindLinked(s.folder.CommonDir, root); ok {
		s.logFailure("locking or unlocking "+root, tree.SetLocked(locked))
	}
}
