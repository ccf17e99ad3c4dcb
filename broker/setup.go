package broker

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
	"github.com/baton/baton/worktree/git"
)

func (c *call) setUpWorktree(request proto.SetUpRequest) (proto.None, error) {
	tree, err := c.namedWorktree(request.Path)
	if err = cmp.Or(c.localOnly("set a worktree up"), err); err != nil {
		return proto.None{}, err
	}
	c.lockTree(tree.Root)
	return proto.None{}, c.setUp(tree.Root, c.madeAs(tree.Root), request.Env)
}

// setUp runs worktree_setup in a worktree in which it has not yet succeeded.
func (s *services) setUp(root string, owner proto.Name, env []string) error {
	defer s.effects.trees.lock("set up " + root)()
	if !git.NeedsSetUp(root) {
		return nil
	}
	began := time.Now()
	if setup := s.settings.now().WorktreeSetup; len(setup) > 0 {
		if output, err := s.runSetUp(setup, root, owner, env); err != nil {
			tail := note.Mask(display.Printable(string(output[max(0, len(output)-2000):])))
			return proto.Errorf(proto.CodeFailed, "%s", strings.TrimSpace(fmt.Sprintf("the worktree %s was made, but worktree_setup failed in it: %v\n%s", root, err, tail))).
				WithHint("Put that right, and repeat the command: it runs worktree_setup again.")
		}
	}
	return git.RecordSetUp(s.ctx, root, began)
}

func (s *services) runSetUp(setup []string, root string, owner proto.Name, env []string) ([]byte, error) {
	if len(env) == 0 {
		env = os.Environ()
	}
	program, err := launch.LookPath(setup[0], root, env)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(s.ctx, program, setup[1:]...)
	command.Dir, command.Env, command.WaitDelay = root, slices.Concat(launch.CleanEnv(env), s.treeEnv(root, owner), []string{"PWD=" + root}), time.Second
	output, err := command.CombinedOutput()
	if command.ProcessState != nil && command.ProcessState.Success() {
		return output, nil
	}
	return output, err
}
