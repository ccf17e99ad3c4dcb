package broker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

func serveWorktrees(r map[string]route) {
	serve(r, proto.OpWorktreeNew, (*call).newWorktree)
	serve(r, proto.OpWorktreeList, (*call).listWorktrees)
	serve(r, proto.OpWorktreeTake, (*call).takeWorktree)
}

// home is the main checkout, or the git folder of a repository that has none.
func (b *Broker) home() string {
	if filepath.Base(b.folder.CommonDir) == ".git" {
		return filepath.Dir(b.folder.CommonDir)
	}
	if b.folder.GitDir == b.folder.CommonDir && b.folder.Root != "" {
		return b.folder.Root
	}
	return b.folder.CommonDir
}

// worktreePath is where the worktree of a name goes.
func (b *Broker) worktreePath(name proto.Name) (string, error) {
	folder := b.settings.now().WorktreeDir
	if base := b.home(); !filepath.IsAbs(folder) {
		if base == b.folder.CommonDir {
			base = filepath.Dir(base)
		}
		folder = filepath.Join(base, folder)
	}
	return project.Resolve(filepath.Join(folder, string(name)))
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
		if _, err := c.act(func(tx *state.Tx) error { return tx.MoveIn(c.who, place) }); err != nil {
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
	if err := c.addWorktree(&reply, request.From); err != nil || reply.Existed {
		return reply, err
	}
	return reply, c.setUp(reply.Path, request.Env)
}

func (c *call) addWorktree(reply *proto.NewWorktreeReply, start string) error {
	c.effects.worktrees.Lock()
	defer c.effects.worktrees.Unlock()
	trees, err := git.List(c.ctx, c.home())
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return t.Root == reply.Path }); at >= 0 {
		if trees[at].Missing {
			return proto.Errorf(proto.CodeFailed, "the folder of the worktree %s is gone, but git still lists it", reply.Path).
				WithHint("Put it back, or let git forget it, which keeps its branch:  git worktree prune")
		}
		reply.Branch, reply.Existed = trees[at].Branch, true
		return nil
	}
	if parent, ok := c.treeOf(filepath.Dir(reply.Path)); ok {
		inside, _ := filepath.Rel(parent.Root, filepath.Dir(reply.Path))
		if inside == "." {
			inside = filepath.Base(reply.Path)
		}
		if err := git.Exclude(c.folder.CommonDir, "/"+inside+"/"); err != nil {
			return err
		}
	}
	// Once begun it is seen through, or git would leave half a worktree.
	reply.Copied, err = git.Add(context.WithoutCancel(c.ctx), cmp.Or(c.place().Root, c.home()), reply.Path, reply.Branch, start)
	return err
}

func (c *call) setUp(root string, env []string) error {
	setup := c.settings.now().WorktreeSetup
	if len(setup) == 0 {
		return nil
	}
	if len(env) == 0 {
		env = os.Environ()
	}
	program, err := launch.LookPath(setup[0], root, env)
	var output []byte
	if err == nil {
		command := exec.CommandContext(c.ctx, program, setup[1:]...)
		command.Dir, command.Env, command.WaitDelay = root, append(launch.CleanEnv(env), "PWD="+root), time.Second
		if output, err = command.CombinedOutput(); err == nil || command.ProcessState != nil && command.ProcessState.Success() {
			return nil
		}
	}
	tail := proto.Printable(string(output[max(0, len(output)-2000):]))
	return proto.Errorf(proto.CodeFailed, "%s", strings.TrimSpace(fmt.Sprintf("the worktree %s was made, but worktree_setup failed in it: %v\n%s", root, err, tail))).
		WithHint("Finish setting it up by hand, or remove it and try again:  baton worktree remove %s", filepath.Base(root))
}

func (c *call) listWorktrees(proto.None) (proto.WorktreesReply, error) {
	trees, err := git.List(c.ctx, c.home())
	if err != nil {
		return proto.WorktreesReply{}, err
	}
	return look(c, func(v state.View) (proto.WorktreesReply, error) {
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
		roots = append(roots, c.place().Root)
	}
	for _, root := range roots {
		if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return t.Root == root }); at >= 0 {
			return trees[at], nil
		}
	}
	if at := slices.IndexFunc(trees, func(t git.Worktree) bool { return typed != "" && t.Branch == typed }); at >= 0 {
		return trees[at], nil
	}
	return git.Worktree{}, proto.Errorf(proto.CodeNotFound, "there is no worktree %q", proto.OneLine(typed, 200)).
		WithHint("Give its name or its path, as listed by:  baton worktree list")
}

func (c *call) takeWorktree(request proto.WorktreeRequest) (proto.Worktree, error) {
	tree, err := c.namedWorktree(request.Path)
	if err != nil {
		return proto.Worktree{}, err
	}
	place := state.Place{Root: tree.Root, Head: tree.Head}
	return decide(c, func(tx *state.Tx) (proto.Worktree, error) { return tx.GiveTree(c.who, request.Agent, place) })
}
