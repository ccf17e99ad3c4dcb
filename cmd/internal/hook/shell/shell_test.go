package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/proto"
)

func scratch(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

// spell lists an edit's files, and then its trees with a leading @, relative to dir.
func spell(dir string, edit proto.EditRequest) string {
	var words []string
	for _, change := range edit.Changes {
		words = append(words, strings.TrimPrefix(change.Path, dir+"/"))
	}
	for _, tree := range edit.Trees {
		words = append(words, "@"+strings.TrimPrefix(strings.TrimPrefix(tree, dir), "/"))
	}
	return strings.Join(words, " ")
}

func TestShellWrites(t *testing.T) {
	dir := scratch(t, map[string]string{"a.go": "", "b.go": "", "src/c.go": "", "app/[id]/page.tsx": "", "fix.sed": ""})
	for command, want := range map[string]string{
		`ls -l; cat a.go | grep x; go test ./... 2>&1 >/dev/null`: "",
		`echo "rm a.go > b.go"`:                                   "",
		`echo x > a.go; echo y >> "my file" 2>e`:                  "a.go my file e",
		`make &> log; : >| a.go`:                                  "log a.go",
		"cat > new.go <<'EOF'\nrm b.go\nEOF":                      "new.go",
		`sed -n p a.go; sed s/i/j/ a.go`:                          "",
		`sed -i s/a/b/ a.go b.go`:                                 "a.go b.go",
		`sed -i '' -e s/a/b/ a.go`:                                "a.go",
		`sed -Ei.safe s/a/b/ a.go`:                                "a.go",
		`sed --in-place=.bak -f fix.sed a.go`:                     "a.go",
		`sed -i "s/$OLD/$(date)/" *.go`:                           "a.go b.go",
		`perl -pi -e 's/a/b/' a.go`:                               "a.go",
		`perl -Mstrict a.go`:                                      "",
		`date | sudo tee -a a.go b.go`:                            "a.go b.go",
		`mv a.go z.go`:                                            "a.go z.go",
		`mv a.go b.go src`:                                        "a.go src/a.go b.go src/b.go",
		`cp a.go src; cp -t lib b.go`:                             "src/a.go lib/b.go",
		`cp -rT src app`:                                          "app",
		`/bin/rm -rf src -- -x`:                                   "src -x",
		`rm src/{x,y}.go 'app/[id]/page.tsx'`:                     "src/x.go src/y.go app/[id]/page.tsx",
		`touch -r a.go n; truncate -s 0 b.go`:                     "n b.go",
		`dd if=a.go of=b.go`:                                      "b.go",
		`cd src && rm c.go ../a.go`:                               "src/c.go a.go",
		`(cd src; rm c.go); rm a.go`:                              "src/c.go a.go",
		`cd "$SOMEWHERE" && rm a.go /x/y`:                         "/x/y",
		`rm $UNSET/a.go "$(which x)"`:                             "",
		`echo $(rm a.go)`:                                         "a.go",
		`F=src/c.go; echo > "$F"`:                                 "src/c.go",
		`for f in *.go; do sed -i 1d $f; done`:                    "a.go b.go",
		`if true; then A=1 env B=2 rm a.go; fi`:                   "a.go",
		`timeout 5 bash -lc 'cd src; rm c.go'`:                    "src/c.go",
		"sh <<EOF\nrm a.go\nEOF":                                  "a.go",
		`bash <<< 'rm a.go'`:                                      "a.go",
		`command -v rm a.go`:                                      "",
		"rm a.go\nif then (":                                      "a.go",
		`make >& log; make >&2 3>&-`:                              "log",
		`cd src && make && cd - && rm a.go`:                       "a.go",
		`pushd src; rm c.go; popd; git stash`:                     "src/c.go @",
		`popd; rm a.go`:                                           "",
		`cd src | cat; rm a.go`:                                   "a.go",
		`env -u X timeout -s KILL 5 rm a.go`:                      "a.go",
		`rm -f *.tmp src/**/*.pyc`:                                "",
		`git status; git diff; git log -p`:                        "",
		`git stash list; git clean -nd`:                           "",
		`git apply --check p; git commit --help`:                  "",
		`git stash`:                                               "@",
		`git checkout -- a.go`:                                    "@",
		`git restore .`:                                           "@",
		`git reset --hard`:                                        "@",
		`git clean -fd`:                                           "@",
		`git add -A`:                                              "@",
		`git -c x=y --no-pager commit -nm --help`:                 "@",
		`git -C src commit; rm a.go`:                              "a.go @src",
		`git mv a.go z.go; git rm --cached b.go`:                  "a.go z.go @",
		"cd src && apply_patch <<'E'\n*** Begin Patch\n*** Delete File: c.go\n*** End Patch\nE": "src/c.go",
	} {
		assert.Equal(t, want, spell(dir, Read(t.Context(), dir, command).EditRequest), command)
	}
}

func TestReadingACommandStartsNothingThatItNames(t *testing.T) {
	dir := scratch(t, map[string]string{"a.go": "x\n"})
	require.NoError(t, exec.Command("git", "init", "-q", dir).Run())
	require.NoError(t, exec.Command("git", "-C", dir, "add", "a.go").Run())
	for _, search := range []string{"git grep -l '-Otouch ran' x", "git grep -l '--open=touch ran' x", "git diff --name-only --output=ran", "touch ran -l"} {
		assert.Empty(t, Read(t.Context(), dir, "rm $("+search+")").Removals)
		assert.NoFileExists(t, filepath.Join(dir, "ran"), search)
	}
	assert.Equal(t, "a.go", spell(dir, Read(t.Context(), dir, "rm $(git grep -l x)").EditRequest))
}

func TestXargsKeepsASingleNameWithASpaceWhole(t *testing.T) {
	dir := scratch(t, map[string]string{"my file.go": "x\n"})
	assert.Equal(t, "my file.go", spell(dir, Read(t.Context(), dir, "find . -name '*.go' -print0 | xargs -0 sed -i 1d").EditRequest))
}

func TestShellIsBounded(t *testing.T) {
	dir := t.TempDir()
	for _, command := range []string{
		"rm a; echo {1..999999999999}",
		"rm a; for i in {1..9999}; do for j in {1..9999}; do :; done; done",
		"rm a; " + strings.Repeat("(", 5_000),
		"rm a; :" + strings.Repeat("|:", 50_000),
	} {
		assert.Equal(t, "a", spell(dir, Read(t.Context(), dir, command).EditRequest))
	}
}

func TestPatch(t *testing.T) {
	const before = "func A() {\n\treturn 1\n}\n\nfunc B() {\n\treturn 1\n}\n"
	const secondChanged = "func A() {\n\treturn 1\n}\n\nfunc B() {\n\treturn 2\n}\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	dir := scratch(t, map[string]string{"a.go": before, "dos.go": crlf(before)})
	for name, c := range map[string]struct{ patch, paths, after string }{
		"an anchor picks the place": {"*** Update File: a.go\n@@ func B() {\n-\treturn 1\n+\treturn 2\n", "a.go", secondChanged},
		"so does context":           {"*** Update File: a.go\n@@\n\n func B() {\n-  return 1\n+\treturn 2\n", "a.go", secondChanged},
		"so does the end":           {"*** Update File: a.go\n-\treturn 1\n+\treturn 2\n }\n*** End of File\n", "a.go", secondChanged},
		"line ends are kept":        {crlf("*** Update File: dos.go\n@@ func B() {\n-\treturn 1\n+\treturn 2\n"), "dos.go", crlf(secondChanged)},
		"no context appends":        {"*** Update File: a.go\n@@\n+// end\n", "a.go", before + "// end\n"},
		"a new file":                {"  *** Add File: n.go\n+*** Delete File: a.go\n", "n.go", "*** Delete File: a.go\n"},
		"a hunk that does not fit":  {"*** Update File: a.go\n@@\n-nothing\n+x\n", "a.go", ""},
		"every path":                {"*** Delete File: x\n*** Update File: a.go\n*** Move to: b c.go\n@@\n+y\n*** Add File: /z\n", "x b c.go a.go /z", ""},
	} {
		changes := Patch(dir, "*** Begin Patch\n"+c.patch+"*** End Patch\n")
		require.Equal(t, c.paths, spell(dir, proto.EditRequest{Changes: changes}), name)
		if c.after == "" {
			assert.Nil(t, changes[0].After, name)
		} else {
			assert.Equal(t, &c.after, changes[0].After, name)
		}
	}
}
