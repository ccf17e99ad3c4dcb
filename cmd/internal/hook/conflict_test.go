package hook_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/proto"
)

func inOwnWorktree(t *testing.T, repo *batontest.Repo, name string, kind proto.ClientKind) *client {
	var tree proto.NewWorktreeReply
	repo.JSON(&tree, "worktree", "new", name)
	c := started(t, repo.In(tree.Path), kind)
	c.baton("join " + name)
	return c
}

const fiveLines = "one\ntwo\nthree\nfour\nfive\n"

func TestAnEditThatWouldConflictShowsTheOtherSideOnce(t *testing.T) {
	forEachClient(t, func(t *testing.T, kind proto.ClientKind) {
		repo := newProject(t, "radar_every = '1h'")
		repo.Write("list.txt", fiveLines)
		repo.Commit("List")
		ann, bob := inOwnWorktree(t, repo, "ann", kind), inOwnWorktree(t, repo, "bob", kind)
		edit := func(old, new string) string {
			before := bob.replace("list.txt", old, new)
			require.Empty(t, bob.denial(before))
			bob.repo.Write("list.txt", strings.Replace(bob.repo.Read("list.txt"), old, new, 1))
			return before.told() + bob.afterTool().told()
		}
		ann.replace("list.txt", "one", "uno")
		ann.repo.Write("list.txt", strings.Replace(fiveLines, "one", "uno", 1))

		told := edit("five", "cinq")
		assert.Contains(t, told, "list.txt is shared: ann")
		assert.NotContains(t, told, "conflict")
		assert.Regexp(t, `(?s)conflict in list.txt with a change by ann \(not yet committed\).*│ uno.*git merge agent/ann.*ask`, edit("one", "un"))
		assert.Empty(t, edit("four", "quatre"))
	})
}

func TestAConflictIsToldOnceAndIsANeedUntilItIsResolved(t *testing.T) {
	repo := newProject(t, "radar_every = '50ms'")
	ann, bob := inOwnWorktree(t, repo, "ann", claude.Kind), inOwnWorktree(t, repo, "bob", claude.Kind)
	ann.replace("README.md", "Scratch", "Ann")
	ann.repo.Write("README.md", "# Ann\n")
	told := bob.replace("README.md", "Scratch", "Bob").told()
	bob.repo.Write("README.md", "# Bob\n")
	require.Contains(t, told+bob.afterTool().told(), "conflict in README.md")

	isNeed := func() bool {
		return slices.ContainsFunc(repo.Status().Needs, func(need proto.Need) bool { return need.Kind == proto.NeedConflict })
	}
	repo.Await("the need, and ann's notice", func() bool { return isNeed() && repo.Agent("ann").Unread > 0 })
	assert.NotContains(t, bob.baton("inbox"), "conflict")

	bob.repo.Git("checkout", ".")
	repo.Await("the need to go", func() bool { return !isNeed() })
}

func TestAShellCommandsConflictIsToldOnceItHasRun(t *testing.T) {
	repo := newProject(t, "")
	ann, bob := inOwnWorktree(t, repo, "ann", claude.Kind), inOwnWorktree(t, repo, "bob", claude.Kind)
	ann.repo.Write("README.md", "ann's\n")
	ann.repo.Commit("Reword")
	const command = "sed -i s/Scratch/Shop/ README.md"
	bob.shell(command)
	bob.repo.Write("README.md", "# Shop\n")
	assert.Contains(t, bob.afterTool().told(), "ann (committed on agent/ann)")

	assert.Regexp(t, "ann has changes to README.md that you lack .*git merge agent/ann", bob.baton("claim README.md --hard"))
	bob.repo.Git("checkout", ".")
	bob.repo.Git("merge", "agent/ann")
	bob.baton("release --all")
	assert.NotContains(t, bob.baton("claim README.md --hard"), "lack")
}

func TestTheHooksVerdictIsThatOfGitMerge(t *testing.T) {
	const files = 80
	random := rand.New(rand.NewPCG(16, 1))
	change := func(lines []string, who string) []string {
		lines = slices.Clone(lines)
		for range 1 + random.IntN(2) {
			at := random.IntN(len(lines))
			fresh := []string{who + "\n", "same\n", "}\n", "\n"}[random.IntN(4)]
			lines = slices.Replace(lines, at, at+random.IntN(2), slices.Repeat([]string{fresh}, random.IntN(3))...)
		}
		return lines
	}
	repo := newProject(t, "radar_every = '1h'")
	var base []string
	for i := range 4 {
		base = append(base, fmt.Sprintf("func f%d() {\n", i), "\treturn\n", "}\n", "\n")
	}
	name := func(i int) string { return fmt.Sprintf("f%02d.txt", i) }
	for i := range files {
		repo.Write(name(i), strings.Join(base, ""))
	}
	repo.Commit("Files")
	ann, bob := inOwnWorktree(t, repo, "ann", claude.Kind), inOwnWorktree(t, repo, "bob", claude.Kind)
	var told []string
	// The first half of the other side is committed, and the rest a moment old.
	for i := range files / 2 {
		ann.repo.Write(name(i), strings.Join(change(base, "ann"), ""))
	}
	ann.repo.Commit("Half")
	for i := range files {
		if i >= files/2 {
			ann.repo.Write(name(i), strings.Join(change(base, "ann"), ""))
		}
		content := strings.Join(change(base, "bob"), "")
		answer := bob.hook(fields{"tool_input": fields{"file_path": bob.repo.Path(name(i)), "content": content}}, "PreToolUse.Write", "", "")
		if bob.repo.Write(name(i), content); strings.Contains(answer.told(), "will conflict in "+name(i)) {
			told = append(told, name(i))
		}
	}
	ann.repo.Commit("Rest")
	bob.repo.Commit("All")
	bob.repo.Exec("git", "merge", "agent/ann")
	assert.Equal(t, strings.Fields(bob.repo.Git("diff", "--name-only", "--diff-filter=U")), told)
	assert.InDelta(t, files/2, len(told), files*3/8, "both verdicts are tried")
}

func TestTheModelIsToldItsPorts(t *testing.T) {
	repo := newProject(t, "")
	var tree proto.NewWorktreeReply
	repo.JSON(&tree, "worktree", "new", "ann")
	assert.Regexp(t, `\d{4}0 to \d{4}9`, newClient(t, repo.In(tree.Path), claude.Kind).start("startup").told())
}

func TestAnEditOfAFileThatAnotherRenamedIsNoConflict(t *testing.T) {
	repo := newProject(t, "")
	ann, bob := inOwnWorktree(t, repo, "ann", claude.Kind), inOwnWorktree(t, repo, "bob", claude.Kind)
	ann.repo.Git("mv", "README.md", "GUIDE.md")
	assert.Contains(t, bob.replace("README.md", "Scratch", "Shop").told(), "README.md is shared")
}
