package broker

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/broker/internal/state"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// treeOf finds the project's worktree around a path, looking past submodules and
// other repositories that lie inside it.
func (s *services) treeOf(path string) (project.Tree, bool) {
	tree, ok := s.treeAround(path)
	return canonicalTree(tree, s.folder.CommonDir), ok
}

// canonicalTree gives a tree the spelling of its repository that the journal has, where
// there is more than one: through a bind mount, or in another letter case.
func canonicalTree(tree project.Tree, commonDir string) project.Tree {
	if tree.CommonDir != commonDir && project.SameFile(tree.CommonDir, commonDir) {
		tree.GitDir, tree.CommonDir = commonDir+strings.TrimPrefix(tree.GitDir, tree.CommonDir), commonDir
	}
	// A linked worktree is spelled as in git's record of it.
	if recorded := git.CheckoutOf(tree.GitDir); recorded != tree.Root && project.SameFile(recorded, tree.Root) {
		tree.Root = recorded
	}
	return tree
}

// treeAround is treeOf in the spelling of path.
func (s *services) treeAround(path string) (project.Tree, bool) {
	for {
		tree, err := project.Locate(path)
		if err != nil || tree.CommonDir == s.folder.CommonDir || project.SameFile(tree.CommonDir, s.folder.CommonDir) {
			return tree, err == nil && tree.Root != ""
		}
		top := cmp.Or(tree.Root, tree.GitDir)
		if path = filepath.Dir(top); path == top {
			return tree, false
		}
	}
}

// dir is where the caller's relative paths begin.
func (c *call) dir() string {
	if c.request.Dir != "" {
		return c.request.Dir
	}
	return cmp.Or(c.session().Worktree, c.folder.Root, c.folder.CommonDir)
}

// callerTree is the worktree in which the caller stands.
func (c *call) callerTree() state.TreeFacts {
	tree, ok := c.treeOf(c.dir())
	if !ok {
		return state.TreeFacts{}
	}
	return c.placeOf(tree)
}

func (c *call) placeOf(tree project.Tree) state.TreeFacts {
	place := c.readTreeFacts(tree)
	var own, mayYield, free bool
	if c.read(func(v state.View) { free = v.Writer(tree.Root).Writer == "" }); free && !place.AddedAt.IsZero() && !c.offline {
		// It may be a writer's tree that has just been moved here.
		c.followMoves()
	}
	c.read(func(v state.View) {
		session, _ := v.Session(c.who)
		own = session.Live() && session.Agent != "" && v.Writer(tree.Root).Writer == session.Agent
		mayYield = v.MayYield(tree.Root)
	})
	if mayYield && !own {
		dirty, err := git.Dirty(c.ctx, tree.Root)
		place.Clean = err == nil && len(dirty) == 0
	}
	place.Head = git.Head(tree)
	return place
}

func (s *services) readTreeFacts(tree project.Tree) state.TreeFacts {
	place := state.TreeFacts{Root: tree.Root, AddedAt: git.AddedAt(tree)}
	if !place.AddedAt.IsZero() {
		place.MadeAs = s.madeAs(tree.Root)
		// Clients keep theirs in a hidden folder of the checkout.
		parent := filepath.Dir(tree.Root)
		place.Passing = place.MadeAs == "" && filepath.Base(parent) == "worktrees" && strings.HasPrefix(filepath.Base(filepath.Dir(parent)), ".")
	}
	return place
}

// resolvedPath is a path inside one of the project's worktrees.
type resolvedPath struct {
	tree project.Tree
	// path is relative to the tree's root, which itself is ".".
	path string
}

func (l resolvedPath) absolute() string { return filepath.Join(l.tree.Root, l.path) }

func (l resolvedPath) isDir() bool {
	info, err := os.Lstat(l.absolute())
	return err == nil && info.IsDir()
}

// locate reads a path as the caller meant it. With follow, a symlink stands for
// its target, as long as that is in the project too.
func (c *call) locate(path string, follow bool) (resolvedPath, bool) {
	if !filepath.IsAbs(path) {
		// Dots must be read against the real folder, as the system reads them.
		dir, _ := project.Resolve(c.dir())
		path = filepath.Join(dir, path)
	}
	folder, name := filepath.Split(filepath.Clean(path))
	if follow {
		folder, name = path, ""
	}
	resolved, err := project.Resolve(folder)
	if err != nil {
		return resolvedPath{}, false
	}
	tree, ok := c.treeAround(resolved)
	if !ok {
		if follow {
			return c.locate(path, false)
		}
		return resolvedPath{}, false
	}
	relative, err := filepath.Rel(tree.Root, filepath.Join(resolved, name))
	first, _, _ := strings.Cut(relative, "/")
	return resolvedPath{canonicalTree(tree, c.folder.CommonDir), relative}, err == nil && first != ".git"
}

func outside(path string) error {
	return proto.Errorf(proto.CodeInvalid, "%s is outside the repository's files", display.OneLine(path, 200)).
		WithHint("Name a path in one of its worktrees. Relative paths begin at the current directory.")
}
