package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/worktree/git"
)

// The guard is one line of a pre-commit hook. Where the hook is missing or is a
// shell script in the repository's own hooks folder, the line goes into it.
// Any other hook (husky's, a global one, a link, another language) is not ours
// to edit: git is then pointed at a folder of forwarders, which run the user's
// hooks under their own paths.
const (
	guardMark = " # baton guard\n"
	emptyHook = "#!/bin/sh\n"
	// forwardInclude is relative to the repository's config file. Git skips an
	// include that is missing, so deleting Baton's data brings the old hooks back.
	forwardInclude = "baton/git/include"
)

// guardLine stops a commit only for a refusal, never because baton failed.
func (s environment) guardLine() string {
	return "(" + install.ShellCommand(s.guardLink(), "hook git") + ") || case $? in 3|4) exit 1;; esac" + guardMark
}

func (s environment) ownHooks() string     { return filepath.Join(s.CommonDir, "hooks") }
func (s environment) forwardHooks() string { return filepath.Join(s.DataDir(), "git", "hooks") }

func (s environment) activeHooks(ctx context.Context) (string, error) {
	return git.Run(ctx, s.Dir, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
}

// guardStep installs the guard in the way that fits, and removes it from both.
func (s environment) guardStep(ctx context.Context) (install.Step, error) {
	active, err := s.activeHooks(ctx)
	if err != nil {
		return install.Step{}, err
	}
	hook := filepath.Join(s.ownHooks(), "pre-commit")
	inline := install.FileStep("git guard", hook, 0o755, s.putGuardLine, takeGuardLine)
	chosen := inline
	if active != s.ownHooks() || !takesGuardLine(hook) {
		chosen.File = filepath.Join(s.forwardHooks(), "pre-commit")
		chosen.Put = func(dry bool) (bool, error) { return s.putForwarders(ctx, dry) }
	}
	chosen.Take = func(dry bool) (bool, error) {
		fromHook, err := inline.Take(dry)
		if err != nil {
			return false, err
		}
		fromConfig, err := s.takeForwarders(ctx, dry)
		return fromHook || fromConfig, err
	}
	return chosen, nil
}

func takesGuardLine(hook string) bool {
	info, err := os.Lstat(hook)
	if err != nil {
		return true
	}
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o300 != 0o300 {
		return false
	}
	content, _ := os.ReadFile(hook)
	first, _, whole := strings.Cut(string(content), "\n")
	interpreter, ok := strings.CutPrefix(first, "#!")
	return whole && ok && !strings.Contains(first, "\r") && slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, filepath.Base(word))
	})
}

func withoutGuardLine(content []byte) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(content))), func(line string) bool {
		return strings.HasSuffix(line, guardMark)
	}), "")
}

func (s environment) putGuardLine(content []byte) ([]byte, error) {
	if strings.Contains(string(content), "\n"+s.guardLine()) {
		return content, nil
	}
	if len(content) == 0 {
		content = []byte(emptyHook)
	}
	first, rest, _ := strings.Cut(withoutGuardLine(content), "\n")
	return []byte(first + "\n" + s.guardLine() + rest), nil
}

func takeGuardLine(content []byte) ([]byte, error) {
	rest := withoutGuardLine(content)
	if rest == emptyHook && len(rest) < len(content) {
		return nil, nil
	}
	return []byte(rest), nil
}

// forwardedHooks names the hooks that get a forwarder. Four get one only if the
// user has them: two run at nearly every git command, and two change what a
// push does by merely existing.
func (s environment) forwardedHooks(ctx context.Context) []string {
	names := strings.Fields(`pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
		applypatch-msg pre-applypatch post-applypatch pre-rebase post-rewrite post-checkout post-merge
		pre-push pre-receive update post-receive post-update pre-auto-gc sendemail-validate
		p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit`)
	theirs := s.ownHooks()
	configured, _ := git.Run(ctx, s.Dir, "config", "-z", "--type=path", "--get-all", "core.hooksPath")
	for folder := range strings.SplitSeq(configured, "\x00") {
		if filepath.IsAbs(folder) && folder != s.forwardHooks() {
			theirs = folder
		} else if filepath.IsLocal(folder) || strings.HasPrefix(folder, "..") {
			theirs = filepath.Join(s.Root, folder)
		}
	}
	for _, name := range []string{"reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"} {
		if _, err := os.Stat(filepath.Join(theirs, name)); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// forwarder looks the user's folder up at each run, so it follows later changes.
func (s environment) forwarder(name string) string {
	script := emptyHook + "# Written by baton init. It runs the hook that git would run without Baton.\n"
	if name == "pre-commit" {
		script += s.guardLine()
	}
	return script + fmt.Sprintf(`folder=$(git config --type=path --get-all core.hooksPath | grep -vxF %s | tail -n 1)
test -n "$folder" || folder=%s
test -x "$folder/%[3]s" || exit 0
exec "$folder/%[3]s" "$@"
`, display.ShellWord(s.forwardHooks()), display.ShellWord(s.ownHooks()), name)
}

// forwardConfig sets core.hooksPath only while the repository is where it is
// now: after a move, a stale absolute path would turn all hooks off.
func (s environment) forwardConfig() (include, setting string) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	place := quote(strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(s.CommonDir))
	for _, pattern := range []string{place, place + "/worktrees/"} {
		include += "[includeIf \"gitdir:" + pattern + "\"]\n\tpath = hooks-path\n"
	}
	return include, "[core]\n\thooksPath = \"" + quote(s.forwardHooks()) + "\"\n"
}

func (s environment) includesForwarders(ctx context.Context) bool {
	found, _ := git.Run(ctx, s.Dir, "config", "--local", "--fixed-value", "--get-all", "include.path", forwardInclude)
	return found != ""
}

func (s environment) putForwarders(ctx context.Context, dry bool) (bool, error) {
	include, setting := s.forwardConfig()
	files := map[string]string{"include": include, "hooks-path": setting}
	for _, name := range s.forwardedHooks(ctx) {
		files[filepath.Join("hooks", name)] = s.forwarder(name)
	}
	changed := false
	for name, content := range files {
		written, err := install.RewriteFile(filepath.Join(s.DataDir(), "git", name), 0o755, install.ReplaceWith(content), dry)
		if err != nil {
			return false, err
		}
		changed = changed || written
	}
	if active, err := s.activeHooks(ctx); err != nil || active == s.forwardHooks() {
		return changed, err
	}
	if dry {
		return true, nil
	}
	if err := s.dropInclude(ctx); err != nil {
		return false, err
	}
	// The last setting wins, and git config would add to an earlier [include].
	_, err := install.RewriteFile(filepath.Join(s.CommonDir, "config"), 0o644, func(content []byte) ([]byte, error) {
		_, _, lineEnd := install.SplitText(content)
		return []byte(install.AppendLines(string(content), "[include]\n\tpath = "+forwardInclude+"\n", lineEnd)), nil
	}, false)
	if err != nil {
		return false, err
	}
	active, err := s.activeHooks(ctx)
	if err == nil && active != s.forwardHooks() {
		_, _ = s.takeForwarders(ctx, false)
		err = proto.Errorf(proto.CodeInvalid, "core.hooksPath is set to %s by this worktree or the environment, which outranks the repository", active).
			WithHint("Add this line to the pre-commit hook in that folder:  baton hook git || exit 1")
	}
	return err == nil, err
}

func (s environment) dropInclude(ctx context.Context) error {
	if !s.includesForwarders(ctx) {
		return nil
	}
	_, err := git.Run(ctx, s.Dir, "config", "--local", "--fixed-value", "--unset-all", "include.path", forwardInclude)
	return err
}

func (s environment) takeForwarders(ctx context.Context, dry bool) (bool, error) {
	included := s.includesForwarders(ctx)
	if dry {
		return included, nil
	}
	if err := s.dropInclude(ctx); err != nil {
		return false, err
	}
	return included, os.RemoveAll(filepath.Dir(s.forwardHooks()))
}
