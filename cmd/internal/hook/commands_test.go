package hook_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/clients/claude"
)

// commandsInZone name src/auth/, which another agent holds. Each starts with the program
// that it needs, and is skipped on a machine without it. Some write there and some only read.
var commandsInZone = []string{
	`sh: echo x > src/auth/token.go`,
	`sh: printf x >> src/auth/token.go`,
	`sh: cat src/auth/token.go > copy.go`,
	`sh: cd src/auth && cat > new.go <<'END'` + "\nx\nEND",
	`sh: sh -c 'cd src; : > auth/token.go'`,
	`sh: for f in src/auth/*.go; do echo >> "$f"; done`,
	`sh: wc -l < src/auth/token.go; ls -R src; grep -r auth src; head -1 src/auth/*.go`,
	`tee: echo x | tee -a src/auth/token.go`,
	`tee: cat src/auth/token.go | tee copy.go`,
	`sed: sed -i.bak s/auth/x/ src/auth/token.go`,
	`sed: sed -n /auth/p src/auth/token.go`,
	`perl: perl -pi -e s/auth/x/ src/auth/token.go`,
	`perl: perl -ne print src/auth/token.go`,
	`gawk: gawk -i inplace '{print NR}' src/auth/token.go`,
	`awk: awk '{print NR}' src/auth/token.go`,
	`ed: printf '1d\nw\n' | ed -s src/auth/token.go`,
	`cp: cp other/token.go src/auth/`,
	`cp: cp -R other/. src/auth`,
	`cp: cp -R other/auth src`,
	`cp: cp -R src/auth copy`,
	`cp: cp src/auth/token.go other`,
	`mv: mv src/auth/token.go other`,
	`mv: mv src lib`,
	`mv: mv other/token.go src/auth/token.go`,
	`ln: ln -sf ../../other/token.go src/auth/token.go`,
	`ln: ln -s src/auth/token.go link.go`,
	`install: install -m 644 other/token.go src/auth/token.go`,
	`install: install src/auth/token.go other`,
	`rsync: rsync -aI other/ src/auth/`,
	`rsync: rsync -aI other/auth src`,
	`rsync: rsync -an other/ src/auth/`,
	`rsync: rsync -a src/auth/ copy`,
	`rm: rm src/auth/token.go`,
	`rm: rm -rf src`,
	`rm: rm -rf other`,
	`touch: touch src/auth/new.go`,
	`truncate: truncate -s 0 src/auth/token.go`,
	`dd: dd if=other/token.go of=src/auth/token.go`,
	`dd: dd if=src/auth/token.go of=copy.go`,
	`chmod: chmod +x src/auth/token.go`,
	`sort: sort -r -o src/auth/token.go src/auth/token.go`,
	`sort: sort -o sorted src/auth/token.go`,
	`gzip: gzip src/auth/token.go`,
	`gzip: gzip -c src/auth/token.go > token.gz`,
	`find: find src -name '*.go' -delete`,
	`find: find . -name token.go -exec sed -i.bak s/package/x/ {} +`,
	`find: find . -name '*.orig' -delete`,
	`find: find src -name '*.go' -exec cat {} \;`,
	`xargs: find src -type f | xargs rm`,
	`xargs: git ls-files src | xargs sed -i.bak s/auth/x/`,
	`xargs: grep -rl auth src | xargs sed -i.bak s/auth/x/`,
	`xargs: git grep -lz 'package  auth' | xargs -0 rm`,
	`xargs: grep -rl 'package  old' other | xargs sed -i.bak s/old/x/`,
	`xargs: git ls-files | xargs wc -l`,
	`sed: sed -i.bak s/auth/x/ $(grep -rl --include='*.go' auth .)`,
	`sed: for f in $(git ls-files '*.go'); do sed -i.bak s/auth/x/ $f; done`,
	`sh: cat $(grep -rl auth src)`,
	`patch: patch -p1 < auth.diff`,
	`patch: patch -p1 -i auth.diff`,
	`patch: cat auth.diff | patch -p1`,
	`patch: patch src/auth/token.go auth.diff`,
	`patch: patch -p1 --dry-run < auth.diff`,
	`tar: tar cf ../a.tar -C other auth && tar tf ../a.tar`,
	`tar: tar xf auth.tar`,
	`tar: tar -xf auth.tar -C other`,
	`tar: tar cf copy.tar src`,
	`unzip: unzip -o auth.zip`,
	`unzip: unzip -l auth.zip`,
	`gofmt: gofmt -w src/auth/token.go`,
	`gofmt: gofmt -l -w .`,
	`gofmt: gofmt -w other`,
	`gofmt: gofmt -d src`,
	`go: go fmt ./...`,
	`black: black src`,
	`black: black --check src`,
	`ruff: ruff format --no-cache`,
	`ruff: ruff format --no-cache --diff src`,
	`clang-format: clang-format -i src/auth/c/a.c`,
	`clang-format: clang-format src/auth/c/a.c`,
	`prettier: prettier --write .`,
	`prettier: prettier --check src`,
	`git: git apply auth.diff`,
	`git: git apply < auth.diff`,
	`git: git apply --check auth.diff`,
	`git: git checkout old -- src/auth/token.go`,
	`git: git checkout old -- .`,
	`git: git restore --source old src`,
	`git: git show old:src/auth/token.go > src/auth/token.go`,
	`git: git rm -q src/auth/token.go`,
	`git: git mv src/auth lib`,
	`git: git diff old -- src/auth; git log -p src; git blame src/auth/token.go`,
	`git: git checkout old -- other`,
}

// zoneContent has every name, mode and byte under a folder.
func zoneContent(dir string) (content string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info, _ := entry.Info()
			text, _ := os.ReadFile(path)
			content += fmt.Sprintln(path, info.Mode(), string(text))
		}
		return nil
	})
	return content
}

func TestAVerdictMatchesWhatTheCommandDoes(t *testing.T) {
	repo := newProject(t, `radar_every = "0s"`)
	for _, path := range []string{"src/auth/token.go", "other/token.go", "other/auth/token.go"} {
		repo.Write(path, "package  old\n")
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	require.NoError(t, archive.AddFS(fstest.MapFS{"src/auth/token.go": {Data: []byte("zipped")}}))
	require.NoError(t, archive.Close())
	repo.Write("auth.zip", zipped.String())
	repo.Commit("Add the old files")
	repo.Git("tag", "old")
	repo.Git("archive", "-o", "auth.tar", "old", "src")
	for path, text := range map[string]string{
		"go.mod": "module a\n", "src/auth/token.go": "package  auth\n\nvar a\tint\n",
		"src/auth/a.py": "a=1", "src/auth/c/a.c": "int  a ;", "src/auth/a.js": "let  a",
	} {
		repo.Write(path, text)
	}
	repo.Commit("Add auth")
	repo.Write("auth.diff", repo.Git("diff", "HEAD", "old", "src/auth/token.go")+"\n")
	repo.Commit("Add a patch")
	repo.As(repo.Join("auth", "--read-only")).Baton("claim", "src/auth/", "--hard")
	c := started(t, repo, claude.Kind)
	// The compilers and formatters are not on the scratch PATH.
	path := strings.TrimSpace(c.run("printenv PATH", "").Stdout) + ":" + os.Getenv("PATH")
	clean := zoneContent(repo.Path("src/auth"))

	for _, row := range commandsInZone {
		program, command, _ := strings.Cut(row, ": ")
		t.Run(row, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			denial := c.denial(c.shell(command))
			result := repo.With("PATH="+path, "GOTOOLCHAIN=local", "GOTELEMETRY=off").Exec("sh", "-c", command)
			changed := zoneContent(repo.Path("src/auth")) != clean
			assert.Equal(t, changed, denial != "", "denial: %s\noutput: %s", denial, result.Stderr)
			repo.Git("reset", "-q", "--hard")
			repo.Git("clean", "-qfdx")
		})
	}
}
